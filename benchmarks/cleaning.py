"""Detection rates and false positives of the default cleaning on simulated plants."""

import sys
from collections import Counter, defaultdict
from itertools import product

import numpy as np

from benchmarks.faulty_plant import LOAD_PATTERNS, simulate_faulty_plant
from workbench.data.cleaning import CleanedData, MaskReason, clean_data
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tags
from workbench.data.tags import Tag, Tags


def clean_with_defaults(data: PlantData, roles: dict[str, str]) -> CleanedData:
    tags = Tags({name: Tag.parse({"role": role}) for name, role in roles.items()})
    return clean_data(data, resolve_tags(tags, data), {}, CleanSettings())


def report_accuracy(first_seed: int, spike_size: tuple[float, float]) -> None:
    flags_by_metric: dict[str, list[np.ndarray]] = defaultdict(list)
    lags: Counter[str] = Counter()
    worst_loss = 0.0
    plants = list(product((1, 5, 10), LOAD_PATTERNS, (5, 20, 50), range(2)))
    for seed, (minutes, load, setpoint_count, _) in enumerate(plants, first_seed):
        plant = simulate_faulty_plant(seed, 8000, minutes, load, setpoint_count, spike_size)
        result = clean_with_defaults(PlantData(values=plant.measured), plant.roles)
        masked = result.reasons[plant.measured.columns].to_numpy() != MaskReason.GOOD
        good = np.ones(len(masked), bool)
        for kind, cells in plant.faults.items():
            flags_by_metric[f"{kind} readings caught"].append(masked[cells.to_numpy()])
            good &= ~cells.to_numpy().any(1)
        lost = masked.any(1)
        flags_by_metric["good rows lost"].append(lost[good])
        worst_loss = max(worst_loss, lost[good].mean())
        for event, rows in plant.events.items():
            flags_by_metric[f"{event} rows lost"].append(lost[good & rows])
        for name, lag in plant.lag_rows.items():
            estimated_lag = result.lag_rows[name]
            if lag:
                lags["lags within a row" if abs(estimated_lag - lag) <= 1 else "lags missed"] += 1
            else:
                lags["spurious lags" if estimated_lag else "correctly no lag"] += 1
    print(f"{len(plants)} plants, spikes of {spike_size[0]} to {spike_size[1]} standard deviations")
    for name, flag_arrays in flags_by_metric.items():
        print(f"  {name:28} {np.concatenate(flag_arrays).mean():7.2%}")
    print(f"  {'good rows lost, worst plant':28} {worst_loss:7.2%}")
    print("  " + ", ".join(f"{name}: {count}" for name, count in sorted(lags.items())))


if __name__ == "__main__":
    first_seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    report_accuracy(first_seed, (3, 10))
    report_accuracy(first_seed, (1.5, 3))
