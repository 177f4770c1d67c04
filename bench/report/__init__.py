"""The leaderboard as tables, figures and a page."""

LABELS = {
    "fmax": "Fmax",
    "wfmax": "wFmax",
    "smin": "Smin",
    "aupr": "AUPR",
    "auc": "AUC",
    "fmax_micro": "micro Fmax",
    "wfmax_micro": "micro wFmax",
}
