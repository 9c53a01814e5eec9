"""Data cleaning: masks invalid readings with a reason code and compensates analyser lags."""

from workbench.data.cleaning.pipeline import clean_data
from workbench.data.cleaning.result import AnalyserLag, CleanedData, MaskReason, RuleLoss

__all__ = ["AnalyserLag", "CleanedData", "MaskReason", "RuleLoss", "clean_data"]
