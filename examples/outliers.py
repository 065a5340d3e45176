"""k-medoids beside k-means, on two generated groups with a few stray points."""

import numpy as np
from sklearn.cluster import KMeans

import medoidkit as mk

random = np.random.default_rng(0)
groups = np.concatenate([random.normal(centre, 1, (150, 2)) for centre in ([0, 0], [8, 0])])
points = np.concatenate([groups, random.normal([4, 60], 5, (5, 2))])

print("true centres: [[0, 0], [8, 0]]")
print("k-means:     ", KMeans(2, n_init=10, random_state=0).fit(points).cluster_centers_.round(1).tolist())
print("k-medoids:   ", mk.KMedoids(2).fit(points).cluster_centers_.round(1).tolist())

# The protection has a limit: one point that is far enough away takes a medoid for itself.
print(mk.cluster(np.concatenate([groups, [[4, 5000]]]), k=2))
