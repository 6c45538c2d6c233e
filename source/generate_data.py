"""Write the generated stand-ins for the fleet and stocks data: `python source/generate_data.py`.

No row describes a real driver or company. The script lies outside the assignments' folders, so
the groups that students are to discover are never released.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 2018

# Drivers, then mean and deviation of miles per day, then of the percentage of time speeding.
DRIVER_GROUPS = (
    (2770, (50, 10), (5, 2.3)),
    (430, (50, 10), (32, 8)),
    (695, (180, 19), (10, 5)),
    (105, (180, 20), (70, 13)),
)

# Standard deviation of each figure's logarithm within one kind of stock.
SPREADS = {"Market_Cap": 0.5, "Price_Earnings": 0.25, "Dividend_Yield": 0.28, "Price_Sales": 0.35}
GAPS = {"Price_Earnings": 7, "Dividend_Yield": 4, "Rating": 5}
STOCK_COLUMNS = (
    "Sector",
    "Market_Cap",
    "Price_Earnings",
    "Exchange",
    "Dividend_Yield",
    "Price_Sales",
    "Rating",
)


@dataclass(frozen=True)
class Kind:
    """A kind of stock: how many, the median of each figure, and the share of each category."""

    count: int
    medians: tuple[float, float, float, float]
    shares: dict[str, dict[str, float]]


KINDS = (
    Kind(
        150,
        (20, 42, 0.3, 7.5),
        {
            "Sector": {"Technology": 0.65, "Health": 0.25, "Consumer": 0.1},
            "Exchange": {"NASDAQ": 0.85, "NYSE": 0.15},
            "Rating": {"BB": 0.65, "BBB": 0.25, "A": 0.1},
        },
    ),
    Kind(
        140,
        (16, 17, 4.3, 3.4),
        {
            "Sector": {"Utilities": 0.6, "Real Estate": 0.3, "Financials": 0.1},
            "Exchange": {"NYSE": 0.95, "NASDAQ": 0.05},
            "Rating": {"BBB": 0.75, "A": 0.2, "BB": 0.05},
        },
    ),
    Kind(
        130,
        (140, 22, 2.2, 3.4),
        {
            "Sector": {"Health": 0.45, "Financials": 0.25, "Consumer": 0.2, "Technology": 0.1},
            "Exchange": {"NYSE": 0.75, "NASDAQ": 0.25},
            "Rating": {"A": 0.9, "BBB": 0.1},
        },
    ),
    Kind(
        180,
        (10, 13, 1.4, 0.9),
        {
            "Sector": {"Industrials": 0.55, "Consumer": 0.25, "Energy": 0.2},
            "Exchange": {"NYSE": 0.85, "NASDAQ": 0.15},
            "Rating": {"BB": 0.55, "BBB": 0.4, "A": 0.05},
        },
    ),
)


def fleet(rng: np.random.RandomState) -> pd.DataFrame:
    groups = [
        pd.DataFrame(
            {
                "Distance_Feature": rng.normal(*distance, count).round(2),
                "Speeding_Feature": rng.normal(*speeding, count).clip(0, 100).round().astype(int),
            }
        )
        for count, distance, speeding in DRIVER_GROUPS
    ]
    drivers = pd.concat(groups).sample(frac=1, random_state=rng)
    identifiers = 3_423_310_000 + rng.permutation(len(drivers))
    return drivers.set_index(pd.Index(identifiers, name="Driver_ID"))


def stocks_of(kind: Kind, rng: np.random.RandomState) -> pd.DataFrame:
    figures = {
        column: (median * rng.lognormal(sigma=spread, size=kind.count)).round(2)
        for (column, spread), median in zip(SPREADS.items(), kind.medians, strict=True)
    }
    categories = {
        column: rng.choice(list(shares), size=kind.count, p=list(shares.values()))
        for column, shares in kind.shares.items()
    }
    return pd.DataFrame(figures | categories, columns=STOCK_COLUMNS)


def stocks(rng: np.random.RandomState) -> pd.DataFrame:
    table = pd.concat(stocks_of(kind, rng) for kind in KINDS).sample(frac=1, random_state=rng)
    table.index = pd.Index([f"S{number + 1:03}" for number in range(len(table))], name="Stock_ID")
    for column, count in GAPS.items():
        table.loc[rng.choice(table.index, count, replace=False), column] = np.nan
    return table


def write(source: Path) -> None:
    for generate, path in (
        (fleet, source / "kmeans-fleet" / "data_delivery_fleet.tsv"),
        (stocks, source / "kprototypes-stocks" / "data_stocks.tsv"),
    ):
        # Unlike default_rng, RandomState promises the same numbers in every version of numpy.
        generate(np.random.RandomState(SEED)).to_csv(path, sep="\t", lineterminator="\n")


if __name__ == "__main__":
    write(Path(__file__).parent)
