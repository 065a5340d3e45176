"""One document to read for each topic of a generated corpus."""

import numpy as np

import medoidkit as mk

TOPICS = [
    "parcel courier delivery late tracking address damaged box driver depot",
    "invoice refund charged card payment twice receipt amount bank billing",
    "password login account locked reset email code screen error browser",
]
random = np.random.default_rng(0)
usual = ["please", "help", "today", "again", "still", "order", "thanks", "week"]
tickets = [
    " ".join(random.permutation([*random.choice(TOPICS[number % 3].split(), 5), *random.choice(usual, 5)]))
    for number in range(300)
]

result = mk.cluster(tickets, k=3)
print(result)
print(result.medoids[result.predict(["my card was charged twice"])[0]])
