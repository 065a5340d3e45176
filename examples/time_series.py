"""Typical days among generated load curves, with the day of the highest peak pinned. Writes typical_days.png."""

import numpy as np

import medoidkit as mk

random, hours = np.random.default_rng(0), np.arange(0, 24, 0.25)


def day(peaks):
    bumps = [height * np.exp(-(((hours - hour - random.normal(0, 0.5)) / width) ** 2)) for hour, height, width in peaks]
    return 1 + sum(bumps) * random.uniform(0.9, 1.1) + random.normal(0, 0.04, len(hours))


shapes = [[(8, 1.5, 1.2), (19, 2.5, 1.8)]] * 5 + [[(13, 1.6, 4)], [(11, 0.8, 2), (21, 1.2, 1)]]
days = np.array([day(shapes[number % 7]) for number in range(364)])
dtw = mk.get_metric("dtw", radius=8)

choice = mk.choose_k(days, range(2, 8), metric=dtw)
print(choice)
choice.results[choice.k].plot().savefig("typical_days.png", dpi=110)
print(mk.cluster(days, k=4, metric=dtw, keep=[days.max(axis=1).argmax()]))
