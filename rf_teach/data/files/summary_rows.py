"""Find the rows that hold sums or means of other rows. No label is interpreted."""

from math import prod

import numpy as np

from rf_teach.data.files.arithmetic import Match, compute_errors, get_resolution, match_row
from rf_teach.data.files.header import HEAD_ROW_COUNT, SAMPLE_SIZE
from rf_teach.data.files.raw_column import RawColumn

CERTAIN_CHANCE = 1e-4  # a complete match that is less likely than this is a summary row
PLAUSIBLE_CHANCE = 0.05  # one that is less likely than this is a question
COINCIDENCE_CHANCE = 0.19  # as for 1, 2, 3: no evidence, however unusual the row is otherwise
MAX_TRAILING_ROWS = 5  # such as a total, a mean, a minimum and a maximum below the samples
GROUP_SIZE_LIMITS = (16, 256, 4096)  # the search for a subtotal's group widens in these steps

type Verdicts = dict[int, bool]  # by row index: True if certain, False if the user must decide
type Group = tuple[int, np.ndarray]  # a subtotal's row index, and those of the rows that it sums


def find_summary_rows(columns: list[RawColumn], decimal_mark: str | None) -> Verdicts:
    """Return the summary rows: subtotals, rows below all samples, and a total anywhere else.

    Parameters
    ----------
    columns : list of RawColumn
    decimal_mark : {".", ",", None}
        The mark to prefer for numbers that have two readings.

    Returns
    -------
    dict of int to bool
        For each row index, whether the row is certainly a summary.
    """
    arrays = [column.to_floats(decimal_mark) for column in columns if column.kind == "number"]
    if not arrays:
        return {}
    with np.errstate(all="ignore"):  # a column may hold inf, or overflow when it is summed
        finder = SummaryFinder(np.array(arrays).T, columns)
        verdicts = finder.find_subtotals()
        finder.rows = finder.rows[~np.isin(finder.rows, list(verdicts))]
        return verdicts | (finder.find_trailing_rows() or finder.find_total())


class SummaryFinder:
    """Search a matrix of `numbers`. `rows` indexes the rows that are still candidates."""

    def __init__(self, numbers: np.ndarray, columns: list[RawColumn]) -> None:
        numbers[np.isinf(numbers)] = np.nan
        self.numbers = numbers
        self.columns = columns
        self.rows = np.flatnonzero(~np.isnan(numbers).all(axis=1))

    def find_subtotals(self) -> Verdicts:
        """Find subtotals that partition the table, each below or each above its group."""
        resolution = get_resolution(self.numbers[_sample_rows(self.rows)]).min(axis=0, initial=1)
        for rows in (self.rows, self.rows[::-1]):
            for trailing_count in range(min(MAX_TRAILING_ROWS, len(rows))):
                groups = self._partition_rows(rows[: len(rows) - trailing_count], resolution)
                if len(groups) < 2:
                    continue
                match = self._match_groups(groups)
                subtotals = [row for row, _ in groups]
                samples = np.concatenate([group for _, group in groups])
                verdict = self._classify_match(match, subtotals[0], samples, trailing_count + 1)
                if verdict is not None:
                    return dict.fromkeys(subtotals, verdict)
        return {}

    def find_trailing_rows(self) -> Verdicts:
        """Find the last rows that summarize all the rows above them."""
        best: Verdicts = {}
        best_count = 0
        all_sums, all_counts = self._sum_rows(self.rows)
        for count in range(1, min(MAX_TRAILING_ROWS, len(self.rows) - 2) + 1):
            samples = self.rows[:-count]
            sample_values = self.numbers[_sample_rows(samples)]
            trailing_sums, trailing_counts = self._sum_rows(self.rows[-count:])
            sums = all_sums - trailing_sums
            counts = all_counts - trailing_counts
            matches = {
                row: match_row(self.numbers[row], sample_values, sums, counts)
                for row in self.rows[-count:].tolist()
            }
            verdicts = [self._classify_match(matches[row], row, samples, count) for row in matches]
            match_count = count - verdicts.count(None)
            if match_count <= best_count:
                continue
            if any(verdicts):
                # A certain row shows where the samples end. Of the rows beside it, those that do
                # not match may be other statistics, or samples that were added later.
                best = {row: match.is_complete for row, match in matches.items()}
                best_count = match_count
            elif match_count == count:
                best = dict.fromkeys(matches, False)
                best_count = match_count
        return best

    def find_total(self) -> Verdicts:
        """Find one row that is the sum of all the others, or of all those above it."""
        if len(self.rows) < 3:
            return {}
        hit_counts = np.zeros((2, len(self.numbers)), dtype=np.int32)
        is_candidate = np.zeros(len(self.numbers), dtype=bool)
        is_candidate[self.rows] = True
        for column in self.numbers.T:
            values = np.where(is_candidate & (column == column), column, 0)
            running_sums = values.cumsum()
            tolerance = abs(values) * 1e-3  # only a filter: `_match_group` applies the exact one
            hit_counts[0] += abs(2 * values - running_sums[-1]) < tolerance
            hit_counts[1] += abs(2 * values - running_sums) < tolerance
        for is_running_sum, counts in enumerate(hit_counts):
            row = len(counts) - 1 - int(counts[::-1].argmax())
            samples = self.rows[self.rows < row if is_running_sum else self.rows != row]
            if counts[row] == 0 or len(samples) < 3:
                continue
            trial_count = 1 if row == self.rows[0] else len(self.rows)
            verdict = self._classify_match(
                self._match_group(row, samples), row, samples, trial_count
            )
            if verdict is not None:
                return {row: verdict}
        return {}

    def _sum_rows(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self.numbers if len(rows) == len(self.numbers) else self.numbers[rows]
        is_present = ~np.isnan(values)
        return values.sum(axis=0, where=is_present), is_present.sum(axis=0)

    def _match_group(self, row: int, group: np.ndarray) -> Match:
        sample_values = self.numbers[_sample_rows(group)]
        return match_row(self.numbers[row], sample_values, *self._sum_rows(group))

    def _match_groups(self, groups: list[Group]) -> Match:
        """Combine the matches of the groups that have several rows."""
        matches = []
        chances = set()  # a periodic column repeats one coincidence, which counts once
        for row, group in groups:
            if len(group) > 1:
                matches.append(self._match_group(row, group))
                chances.add(min(matches[-1].chance * len(group), 1))  # its size was searched for
        is_complete = all(match.is_complete for match in matches)
        return Match(prod(chances), is_complete, any(match.has_new_value for match in matches))

    def _partition_rows(self, rows: np.ndarray, resolution: np.ndarray) -> list[Group]:
        """Split `rows`, from the end, into groups that precede their subtotals, or return []."""
        groups: list[Group] = []
        single_count = 0
        while len(rows):
            size = self._find_group_size(rows[-1], rows[-2::-1], resolution)
            single_count += size == 1
            # A group of one row is only a duplicate, so most groups must be larger.
            if size == 0 or single_count > len(groups) / 2 + 1:
                return []
            groups.append((int(rows[-1]), rows[-1 - size : -1]))
            rows = rows[: -1 - size]
        return groups

    def _find_group_size(self, row: int, neighbors: np.ndarray, resolution: np.ndarray) -> int:
        """Return how many of `neighbors`, nearest first, `row` summarizes best, or 0."""
        values = self.numbers[row]
        for limit in GROUP_SIZE_LIMITS if len(neighbors) else ():
            window = self.numbers[neighbors[:limit]]
            counts = (~np.isnan(window)).cumsum(axis=0)
            errors = compute_errors(values, np.nancumsum(window, axis=0), counts, resolution)
            is_sum = np.isfinite(errors[0])
            is_mean = np.isfinite(errors[1]) & (values != window[0])
            is_match = (is_sum | is_mean).sum(axis=1) >= (~np.isnan(values)).sum() / 2
            scores = is_match * (2 * (is_sum & (values != 0)) + is_mean).sum(axis=1)
            if scores.any():
                return len(scores) - int(scores[::-1].argmax())  # the largest, to include zeros
            if len(neighbors) <= limit:
                break
        return 0

    def _classify_match(
        self, match: Match, row: int, samples: np.ndarray, trial_count: int
    ) -> bool | None:
        """Return True for a summary row, None for a sample, and False if it could be either."""
        if match.chance > COINCIDENCE_CHANCE:
            return None
        is_new_label, has_sample_labels = self._compare_labels(row, samples)
        values = self.numbers[row]
        sample_values = self.numbers[_sample_rows(samples)]
        magnitudes = abs(values) / np.fmax.reduce(abs(self.numbers[samples]), axis=0)
        magnitude = np.nan_to_num(magnitudes, posinf=0).max()
        anomalies = [
            is_new_label,
            magnitude > 1,
            (np.isnan(values) & ~np.isnan(sample_values).any(axis=0)).any(),
            (get_resolution(values) < get_resolution(sample_values).min(axis=0)).any(),
        ]
        # Any of n + 1 samples is equally likely to be the one with an anomaly. The cap allows
        # for last rows, which are incomplete more often than others.
        odds = min(len(samples) + 1, SAMPLE_SIZE) ** int(sum(anomalies)) * max(magnitude, 1)
        chance = match.chance * trial_count / odds
        if chance <= CERTAIN_CHANCE:
            is_unlike_samples = match.has_new_value or any(anomalies)
            return match.is_complete and is_unlike_samples and len(samples) > 2
        resembles_samples = has_sample_labels and magnitude <= 1
        if chance <= PLAUSIBLE_CHANCE and match.is_complete and not resembles_samples:
            return False
        return None

    def _compare_labels(self, row: int, samples: np.ndarray) -> tuple[bool, bool]:
        """Return whether `row` has a label that no sample would, and whether samples have them all.

        A new name among distinct names, or a new date, is what a sample would have.
        """
        is_new_label = False
        label_counts = []
        for column in self.columns:
            if column.floats is not None:
                continue
            code = column.codes[row]
            if column.kind != "text" and column.cells[code] in column.unparsed:
                is_new_label = True
            if column.kind == "number":
                continue
            counts = np.bincount(column.codes[samples], minlength=len(column.cells))
            label_counts.append(counts[code])
            is_categorical = column.kind == "text" and (counts == 1).sum() <= (counts > 1).sum()
            if counts[code] == 0 and (is_categorical or column.cells[code] == ""):
                is_new_label = True
        return is_new_label, bool(label_counts) and all(label_counts)


def _sample_rows(rows: np.ndarray) -> np.ndarray:
    """Return at most HEAD_ROW_COUNT evenly spaced items of `rows`."""
    return rows[:: len(rows) // HEAD_ROW_COUNT + 1]
