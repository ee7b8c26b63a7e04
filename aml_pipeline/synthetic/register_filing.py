"""How payments become FM-1 messages: states, codes, delays and message numbers."""

import numpy as np
import pandas as pd

from aml_pipeline.synthetic.register_activity import YEAR, crosses_border, days_in
from aml_pipeline.synthetic.register_world import World, pick, trait

SUSPENDED, NOT_CARRIED_OUT = 3, 4
_BANK_SECTOR = "011"
_SECTORS = {_BANK_SECTOR: 84, "021": 4, "041": 3, "061": 4, "140": 2, "161": 3}
_SUSPICIONS = {"1040": 6, "1057": 5, "1072": 4, "3002": 3, "3014": 2, "7006": 2, "8002": 1}


def file_messages(
    world: World, payments: pd.DataFrame, repeats: int, month: int, first_id: int, random: np.random.Generator
) -> pd.DataFrame:
    """A month's rows in report order. `repeats` more rows each continue another row's message."""
    rows = payments.reset_index(drop=True)
    suspended = rows["suspended"].to_numpy()
    crossing = crosses_border(world, rows)

    def draws() -> np.ndarray:
        return random.random(len(rows))

    rows["state"] = np.where(suspended, SUSPENDED, pick({1: 95, 2: 3.5, NOT_CARRIED_OUT: 1.5}, draws()))
    sector = pick(_SECTORS, trait(rows["sender"].to_numpy(), "sector"))
    rows["sector"] = np.where(crossing & (draws() < 0.8), _BANK_SECTOR, sector)
    rows["purpose"] = pick(
        {"710": 30, "859": 22, "119": 14, "411": 8, "421": 7, "342": 10, "721": 9}, draws()
    )

    # These are written together with the decision to suspend, so they hint at it without proving it.
    suspicious = draws() < np.where(suspended, 0.9, 0.11)
    rows["reason"] = np.where(suspicious, pick({"2": 8, "4": 1, "8": 1}, draws()), "1")
    suspicion = pick(_SUSPICIONS, draws() ** np.where(suspended, 0.35, 1))
    rows["suspicion"] = np.where(suspicious, suspicion, "")
    rows["further_suspicion"] = np.where(suspicious & (draws() < 0.3), pick(_SUSPICIONS, draws()), "")
    rows["had_difficulties"] = suspicious & (draws() < np.where(suspended, 0.4, 0.08))
    abroad = np.where(world.is_abroad(rows["sender"].to_numpy()), "2301", "2300")
    at_home = pick({"0311": 25, "0511": 20, "0530": 15, "1811": 10, "2110": 30}, draws())
    rows["operation"] = np.where(suspicious & (draws() < 0.25), "6062", np.where(crossing, abroad, at_home))
    delay_hours = random.lognormal(np.where(suspended, 1.7, 2.9), 0.8).clip(max=240)

    # A report that would fall after the month's end stands for one that the month before left over.
    month_seconds = days_in(month) * 86_400
    reported = ((rows["hours"] + delay_hours).to_numpy() * 3600).astype(np.int64) % month_seconds
    start = np.datetime64(f"{YEAR}-{month + 1:02d}-01", "s")
    rows["reported_at"] = start + reported
    rows["occurred_at"] = start + reported - (delay_hours * 3600).astype(np.int64)

    rows = rows.iloc[np.lexsort((draws(), reported))].reset_index(drop=True)
    rows["id"] = first_id + rows.index
    further = rows[rows["state"] != SUSPENDED].sample(repeats, replace=True, random_state=random)
    further["tenge"] *= random.uniform(0.1, 0.9, repeats)
    return pd.concat([rows, further]).sort_values("id", kind="stable", ignore_index=True)
