"""Scores the preset `profanity` on 1,000 comments of `kocohub_korean_hate`, model-labelled for swearing.

    python -m benchmarks.profanity

The set's own labels are for hate. These were given without sight of the word list, and no word was taken from
them. A comment is positive if it holds a swear word, a vulgar word, a name-calling insult or a slur.
"""

from random import Random

from forge_engine.engine import Engine
from forge_engine.harness.corpus.catalog import builtin_items
from forge_engine.policy import parse_policy, preset_document

#: The positive comments, by their place in the set.
_SWEARING = """
198 211 264 279 303 397 401 444 504 549 552 751 784 897 927 1042 1088 1135 1184 1266 1316 1340 1382 1520
1606 1641 1736 1744 1884 1934 2014 2042 2064 2082 2129 2131 2132 2147 2169 2257 2282 2298 2421 2488 2540
2613 2615 2617 2685 2744 3000 3020 3062 3150 3166 3207 3222 3230 3258 3305 3384 3421 3501 3527 3661 3677
3846 3892 3893 3954 3977 4009 4132 4296 4311 4324 4518 4539 4630 4645 4729 5100 5132 5279 5352 5479 5522
5642 5772 5884 5991 6091 6135 6173 6205 6219 6229 6421 6441 6459 6475 6588 6592 6650 6747 6759 6801 6850
7012 7050 7168 7260 7346 7514 7548 7549 7551 7552 7555 7561 7647 7794 7808 7879
"""


def f1_and_false_alarms() -> tuple[float, float]:
    items = builtin_items("kocohub_korean_hate")
    places = Random(7).sample(range(len(items)), 2000)[1000:]
    decisions = Engine([parse_policy(preset_document("profanity"))]).decide_many([items[at] for at in places])
    fired = {at for at, decision in zip(places, decisions, strict=True) if decision.blocked}
    swearing = set(map(int, _SWEARING.split()))
    f1 = 2 * len(fired & swearing) / (len(fired) + len(swearing))
    return f1, len(fired - swearing) / (len(places) - len(swearing))


if __name__ == "__main__":
    print("F1 {:.3f}, with {:.1%} false alarms".format(*f1_and_false_alarms()))
