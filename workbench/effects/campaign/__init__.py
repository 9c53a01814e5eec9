"""Updates the effects model with plant tests.

The prior is the history's posterior, if there is one, plus terms for what the history could not
show or got wrong. The result is an ordinary `Effects`.
"""

from workbench.effects.campaign.learning import CampaignFit, OutputDiagnostics, learn_from_tests

__all__ = ["CampaignFit", "OutputDiagnostics", "learn_from_tests"]
