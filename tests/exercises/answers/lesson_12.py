"""Alternative right answers and wrong answers to the exercises of lesson 12."""


def compute_overlap_with_merge(train, test):
    return len(test.merge(train.drop_duplicates())) / len(test)


def compute_overlap_with_lists(train, test):
    rows = train.to_numpy().tolist()
    return sum(row in rows for row in test.to_numpy().tolist()) / len(test)


def compute_baseline_with_lists(y_train, y_test):
    labels = list(y_train)
    return list(y_test).count(max(labels, key=labels.count)) / len(y_test)


RIGHT = {
    "seen_in_training": [compute_overlap_with_merge, compute_overlap_with_lists],
    "baseline_accuracy": [
        compute_baseline_with_lists,
        lambda y_train, y_test: y_test.eq(y_train.mode()[0]).mean(),
    ],
}
WRONG = {
    "seen_in_training": [
        (lambda train, test: len(train.merge(test)) / len(test), "counted_per_match"),
        (lambda train, test: len(test.merge(train.drop_duplicates())), "count_not_share"),
    ],
    "baseline_accuracy": [
        (lambda y_train, y_test: y_train.eq(y_train.mode()[0]).mean(), "scored_on_training"),
    ],
}
