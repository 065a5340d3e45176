"""Segments of a generated customer table, saved and applied to a new row. Writes segments.html and .medoidkit."""

import numpy as np
import pandas as pd

import medoidkit as mk

random = np.random.default_rng(0)
group = random.integers(3, size=600)
customers = pd.DataFrame(
    {
        "age": random.normal(np.array([24, 41, 67])[group], 5).round(),
        "spend": random.gamma(8, np.array([5, 20, 9])[group]).round(2),
        "channel": [random.choice(["app", "web", "shop"], p=np.roll([0.8, 0.1, 0.1], each)) for each in group],
        "member": random.random(600) < np.array([0.1, 0.9, 0.8])[group],
        "joined": pd.Timestamp("2024-01-01") - pd.to_timedelta(random.gamma(4, 100 + 200 * group).round(), "D"),
    }
)
customers.loc[::25, "age"] = np.nan

result = mk.cluster(customers, k=3)
print(result, result.medoids, sep="\n")
result.report("segments.html")
result.save("segments.medoidkit")
newcomer = {"age": 22, "spend": 35.0, "channel": "phone", "member": False, "joined": "2023-11-05"}
print("The newcomer is in cluster", mk.load("segments.medoidkit").predict([newcomer])[0])
