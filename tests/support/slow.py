"""Protocol `cafa` with sets and loops, straight from its definitions, and random cases to try it on."""

import math
import random
from dataclasses import dataclass

import pandas as pd
import world


@dataclass
class Case:
    parents: dict
    truth: list
    known: list
    predictions: list
    ia: dict
    terms: list

    @classmethod
    def random(cls, seed, proteins=8, size=12):
        rng, parents = random.Random(seed), {}
        for aspect in range(2):
            names = [world.term(aspect, n) for n in range(size)]
            parents |= {name: rng.sample(names[:n], min(n, rng.choice([1, 1, 2, 3]))) for n, name in enumerate(names)}
        names, ids = list(parents), [f"p{n}" for n in range(proteins)]

        def score():
            return rng.choice([round(rng.random(), 2), round(rng.random(), 3), rng.random(), 0.5, 0.004, 1.0, 0.0])

        truth = [(p, t) for p in ids for t in rng.sample(names, rng.randint(1, 5))] + [
            ("p0", names[size - 1]),
            ("p0", names[-1]),
        ]
        predictions = [(p, rng.choice(names), score()) for p in [*ids, "other"] for _ in range(rng.choice([0, 3, 15]))]
        predictions += [("p0", names[1], 0.75), ("p0", names[size + 1], 0.75)]
        rng.shuffle(predictions)
        known = [(p, rng.choice(names)) for p in ids[1:] if rng.random() < 0.6] + [("p1", names[0])]
        ia = {name: rng.choice([0, rng.random() * 5, rng.random()]) for name in names} | {
            names[size - 1]: 1.5,
            names[-1]: 0.5,
        }
        return cls(parents, truth, known, predictions, ia, [*rng.sample(names, size), names[size - 1], names[-1]])

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        alternatives = {name: f"alt_id: {name}9\n" for name in self.parents}
        (folder / "go.obo").write_text(
            world.obo(self.parents, lambda name: world.NAMESPACES[int(name[3]) - 1], alternatives)
        )
        tables = {
            "truth": self.truth,
            "known": self.known,
            "pred/a": self.predictions,
            "ia": self.ia.items(),
            "terms": zip(self.terms),
        }
        for name, rows in tables.items():
            world.tsv(folder / f"{name}.tsv", rows)
        return folder

    @property
    def frame(self):
        return pd.DataFrame(self.predictions, columns=["protein", "term", "score"])

    def up(self, term):
        return {term}.union(*map(self.up, self.parents[term]))

    def sets(self, aspect, known=False, terms=False):
        """For each benchmark protein: the terms that are scored, the true ones, and the propagated scores."""
        scored = {
            t for t in self.parents if t[3] == str(aspect + 1) and self.parents[t] and (not terms or t in self.terms)
        }
        found = {}
        for protein in dict(self.truth):
            ours = scored - {a for p, t in self.known if known and p == protein for a in self.up(t)}
            if true := {a for p, t in self.truth if p == protein for a in self.up(t)} & ours:
                scores = {
                    a: max([s for p, t, s in self.predictions if p == protein and a in self.up(t)], default=0)
                    for a in ours
                }
                found[protein] = ours, true, scores
        return found


def measures(sets, threshold, worth):
    """Precision, recall, micro F, remaining uncertainty and misinformation."""
    precisions, recalls, tp, fp, fn = [], [], 0, 0, 0
    for _, true, scores in sets.values():
        predicted = {term for term, score in scores.items() if score >= threshold}
        right, wrong, missed = (
            sum(map(worth, part)) for part in (predicted & true, predicted - true, true - predicted)
        )
        precisions += [right / (right + wrong)] if right + wrong else []
        recalls.append(right / (right + missed) if right else 0)
        tp, fp, fn = tp + right, fp + wrong, fn + missed
    precision = sum(precisions) / len(precisions) if precisions else 0
    return precision, sum(recalls) / len(sets), 2 * tp / (2 * tp + fp + fn) if tp else 0, fn / len(sets), fp / len(sets)


def f(precision, recall, *_):
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def scores(sets, ia, exact=False):
    thresholds = [n / 100 for n in range(1, 101)]
    if exact:
        thresholds = sorted({s for _, _, scores in sets.values() for s in scores.values() if s}) or [1]
    plain, weighted = ([measures(sets, t, worth) for t in thresholds] for worth in (lambda _: 1, ia.get))
    return {
        "n": len(sets),
        "fmax": max(f(*row) for row in plain),
        "fmax_micro": max(row[2] for row in plain),
        "wfmax": max(f(*row) for row in weighted),
        "smin": min(math.hypot(*row[3:]) for row in weighted),
        "coverage": sum(any(scores.values()) for _, _, scores in sets.values()) / len(sets),
    }
