"""A table of the study as its report shows it: headers in words, and an interval in one cell."""

import pandas as pd

from aml_pipeline.reports.page import Section

_HEADERS = {
    "pr_auc": "PR-AUC",
    "roc_auc": "ROC-AUC",
    "pr_auc_low": "95% interval",
    "gap_low": "95% interval of the gap",
    "rows_low": "Resampling rows",
    "parties_low": "Resampling parties",
    "weeks_low": "Resampling weeks",
    "all_rows": "Rows",
    "scored_rows": "Rows",
    "labelled_rows": "Labelled",
    "catboost_pr_auc": "CatBoost PR-AUC",
    "catboost_roc_auc": "CatBoost ROC-AUC",
    "ensemble_pr_auc": "Ensemble PR-AUC",
    "ensemble_roc_auc": "Ensemble ROC-AUC",
    "pr_auc_without": "PR-AUC without",
    "pr_auc_with": "PR-AUC with",
    "pr_auc_paper": "PR-AUC, paper",
    "pr_auc_default": "PR-AUC, default",
    "mean_absolute_shap": "Mean |SHAP|",
}
_FORMATS = {"Gap": "+.3f", "Fit seconds": ",.1f", "Missed is higher": ".0%"}


def show(section: Section, table: pd.DataFrame, caption: str) -> None:
    shown = table.drop(columns="recipe", errors="ignore")
    for low in [str(name) for name in shown if str(name).endswith("_low")]:
        ends = zip(shown[low], shown.pop(low.removesuffix("low") + "high"), strict=True)
        shown[low] = [None if pd.isna(start) else f"{start:.3f} to {end:.3f}" for start, end in ends]
    headers = [_HEADERS.get(name, name.replace("_", " ").capitalize()) for name in shown.columns]
    section.table(shown.set_axis(headers, axis=1), _FORMATS, caption)
