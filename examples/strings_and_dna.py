"""Misspelt names, then generated DNA reads of which half are on the reverse strand."""

import numpy as np

import medoidkit as mk

names = ["Lisbon", "Lisboa", "Lissabon", "lisbon", "Vienna", "Viena", "Vienne", "Prague", "Prag", "Praga", "Praha"]
print(mk.cluster(names, k=3, metric=mk.get_metric("levenshtein", ignore_case=True)))

random = np.random.default_rng(0)
taxa = random.choice(list("ACGT"), (5, 200))
reads = []
for taxon in random.integers(5, size=400):
    read = "".join(np.where(random.random(200) < 0.01, random.choice(list("ACGT"), 200), taxa[taxon]))
    reads.append(read if random.random() < 0.5 else read[::-1].translate(str.maketrans("ACGT", "TGCA")))

print(mk.cluster(reads, k=5))
at_97_percent = mk.cluster(reads, max_distance=0.03, metric=mk.get_metric("dna", normalized=True))
print(at_97_percent.k, "medoids leave no read below 97% identity")
