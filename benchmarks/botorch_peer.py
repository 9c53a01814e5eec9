"""BoTorch's constrained qLogNEI, as a server for `campaign.py`. It has its own environment.

Each line of standard input is a JSON request with `x` in the unit cube, `cost` to minimise,
`excess` that must stay below 0, and the `count` of points to propose. Each reply has the `points`,
the `best` feasible point under the posterior mean with its predicted `change` from the first `x`,
and the CPU `seconds` taken to fit and propose.
"""

import json
import sys
import time
import warnings

import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.objective import GenericMCObjective
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood


def answer_request(request: dict) -> dict:
    started = time.process_time()
    torch.manual_seed(len(request["x"]))
    x = torch.tensor(request["x"], dtype=torch.double)
    y = torch.tensor([request["cost"], request["excess"]], dtype=torch.double).T
    model = SingleTaskGP(x, y)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    points = x[:0]
    if request["count"]:
        acquisition = qLogNoisyExpectedImprovement(
            model,
            x,
            objective=GenericMCObjective(lambda samples, X=None: -samples[..., 0]),
            constraints=[lambda samples: samples[..., 1]],
        )
        bounds = torch.tensor([[0.0], [1.0]], dtype=torch.double).expand(2, x.shape[1])
        points = optimize_acqf(
            acquisition, bounds, request["count"], num_restarts=8, raw_samples=256, sequential=True
        )[0]
    seconds = time.process_time() - started
    with torch.no_grad():
        cost, excess = model.posterior(x).mean.T
    best = int((cost + 1e6 * excess.clamp(min=0)).argmin())
    return {
        "points": points.tolist(),
        "best": x[best].tolist(),
        "change": float(cost[best] - cost[0]),
        "seconds": seconds,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for line in sys.stdin:
        print(json.dumps(answer_request(json.loads(line))), flush=True)
