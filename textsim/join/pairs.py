"""Every pair of rows at or above a threshold: as a matrix from `similar_pairs`, or as a stream in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from textsim.analysis.default import AnalyzerLike
from textsim.choices import Similarity
from textsim.errors import InputError
from textsim.join.kernels import Edges, Forest, columns_of, multiply, probe
from textsim.join.prefix_filter import Entries, Plan, list_entries, plan_probes, sketch_rows
from textsim.join.rows import JoinRows, prepare_rows
from textsim.metrics.catalog import DENSE, SPARSE, find_measure
from textsim.metrics.formulas import MEASURES
from textsim.metrics.inputs import PointsLike, as_matrix, as_rows, check_weights, term_matrix
from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array
from textsim.runtime.threads import share_out, stream_threads, thread_count
from textsim.validation import check_choice, check_number

_PAIRS_A_PIECE = 2_000_000
_SMALLEST_PIECE = 20_000
_WORTH_COMPARING = 2_000_000  # below this many steps, either kernel is instant
_SAMPLED_PROBES = 2000
_PROBING_STEP_COST = 3  # the time of one step of `probe`, in products of `multiply`
_CROWDED = 500  # with this many edges for each row, `probe` skips most pairs, as they are in one cluster already

Task = Callable[[], Edges]


def similar_pairs(
    X: PointsLike, Y: PointsLike | None = None, *, threshold: float = 0.8, metric: Similarity = "cosine"
) -> sparse.csr_matrix:
    """Find every pair of points whose similarity reaches a threshold. The result is exact, and has no size limit.

    Args:
        X: An array or a sparse matrix, or a list of texts, token lists or sets.
        Y: Other points, in the same form, to pair with those of X. By default, the pairs are within X.
        threshold: The lowest score, from 0 to 1. A pair that shares nothing is never listed.
        metric: "cosine", "jaccard", "dice", "weighted_jaccard" or "overlap".

    Returns:
        A sparse matrix of scores, with a row for each point of X and a column for each of Y. Without Y, each pair is
        listed once, above the diagonal.

    Raises:
        InputError: If an option is invalid, X and Y differ in their columns, or a value is not finite.

    Example:
        >>> scores = similar_pairs(["택배가 늦게 왔어요", "김치가 맵다", "택배가 늦게 왔어요!"])
        >>> scores.nnz, float(scores[0, 2])
        (1, 1.0)
    """
    check_choice(metric, "metric", MEASURES)
    threshold = check_number(threshold, "threshold", 0, 1)
    if isinstance(Y, int | float):
        raise InputError(f"The second argument is another matrix. Write threshold={Y}.")
    matrix, heights = sparse_rows({"X": X} if Y is None else {"X": X, "Y": Y}, metric)
    if 0 in heights:
        return sparse.csr_matrix((heights[0], heights[-1]))
    split = 0 if Y is None else heights[0]
    rows = prepare_rows(matrix, MEASURES[metric], np.arange(sum(heights)))
    firsts, seconds, scores = all_edges(stream_pairs(rows, threshold, split))
    return sparse.csr_matrix((scores, (firsts, seconds - split)), (heights[0], heights[-1]))


def sparse_rows(
    inputs: dict[str, PointsLike], metric: str, analyzer: AnalyzerLike = None
) -> tuple[sparse.csr_matrix, list[int]]:
    """Stack named matrices, or lists of sets or texts, into one checked sparse matrix. Also returns their heights."""
    kinds, parts = zip(*(as_rows(values, name) for name, values in inputs.items()), strict=True)
    if {DENSE, SPARSE}.isdisjoint(kinds):
        matrix = as_matrix(term_matrix([point for part in parts for point in part], analyzer, {}), "X")
        heights = list(map(len, parts))
    else:
        matrices = [sparse.csr_matrix(as_matrix(part, name)) for part, name in zip(parts, inputs, strict=True)]
        if len({each.shape[1] for each in matrices}) > 1:
            widths = " and ".join(f"{each.shape[1]:,}" for each in matrices)
            raise InputError(f"X and Y have {widths} columns. Transform both with one fitted Vectorizer.")
        matrix = matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, format="csr")
        heights = [each.shape[0] for each in matrices]
    check_weights(find_measure(metric), matrix)
    return matrix, heights


def stream_pairs(
    rows: JoinRows, threshold: float, split: int = 0, forest: Forest | None = None, owned: Array | None = None
) -> Iterator[Edges]:
    """Stream the pairs that reach a threshold, in pieces of bounded size.

    The pieces come in no fixed order, but a pair's score is the same to the last bit however it was found.

    Args:
        rows: The rows to pair.
        threshold: The lowest score.
        split: If not 0, give only the pairs of a row before this one with a row from this one on.
        forest: DBSCAN's clusters so far. Pairs within one cluster may be left out.
        owned: A flag for each of `rows.terms`. Give only the pairs whose first common term is flagged.
    """
    tasks = _tasks(rows, threshold, split, forest, owned)
    return stream_threads(lambda task: task(), tasks, thread_count() if len(tasks) > 1 else 1)


def all_edges(stream: Iterable[tuple[Array, Array, Array]]) -> Edges:
    """Concatenate a stream of edges."""
    nothing = Edges(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))
    return Edges(*map(np.concatenate, zip(nothing, *stream, strict=True)))


def _pieces(sizes: Array) -> list[tuple[int, int, int]]:
    """Cut work into (first, last, total size) ranges: small enough for memory, and enough for every core."""
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    size = min(_PAIRS_A_PIECE, max(_SMALLEST_PIECE, int(bounds[-1]) // (16 * thread_count())))
    return [(first, last, int(bounds[last] - bounds[first])) for first, last in share_out(bounds, size, 1 << 30)]


def _tasks(rows: JoinRows, threshold: float, split: int, forest: Forest | None, owned: Array | None) -> list[Task]:
    """Plan the join as independent tasks. On a large input, a trial on a sample chooses the cheaper kernel."""
    entries, sketches = list_entries(rows, threshold), sketch_rows(rows, threshold)
    if owned is not None:
        wanted = owned[rows.bounds[entries.rows] + entries.offsets]
        entries = Entries(*(array[wanted] for array in entries))
    before = entries.rows < split
    sides = [(before, ~before), (~before, before)] if split else [(~before, ~before)]
    plans = [plan_probes(rows, entries, threshold, probing, met & entries.indexed) for probing, met in sides]

    count = len(rows.masses)
    no_clusters = Forest(np.arange(count, dtype=np.int32), count + 2)

    def run(plan: Plan, chosen: slice, known: Forest, room: int) -> tuple[Edges, int]:
        probes, firsts, lasts = (np.ascontiguousarray(array[chosen]) for array in plan[:3])
        start = firsts[0] if len(firsts) else 0
        part = Plan(probes, firsts - start, lasts - start, plan.indexed[start : lasts.max(initial=0)])
        return probe(rows, entries, part, sketches, threshold, known, room)

    is_crowded = False
    steps = sum(int((plan.lasts - plan.firsts).sum()) for plan in plans) * sketches.width // LANES
    if steps > _WORTH_COMPARING and owned is None:
        found = 0
        for plan in plans:  # how much gets past the sketches shows only by trying
            stride = max(
                len(plan.probes) // _SAMPLED_PROBES, int((plan.lasts - plan.firsts).sum()) // _PAIRS_A_PIECE, 50
            )
            edges, work = run(plan, slice(stride // 2, None, stride), no_clusters, _SMALLEST_PIECE)
            steps, found = steps + work * stride, found + len(edges.scores) * stride
        frequencies = np.bincount(rows.terms[rows.bounds[split] :], minlength=rows.terms.max() + 1).astype(np.float64)
        products = frequencies[rows.terms[: rows.bounds[split]]].sum() if split else frequencies @ frequencies / 2
        is_crowded = forest is not None and found > count * max(_CROWDED, forest.min_samples)
        if products < steps * _PROBING_STEP_COST and not is_crowded:
            return _product_tasks(rows, threshold, split, frequencies)

    def piece(plan: Plan, first: int, last: int, room: int) -> Edges:
        return run(plan, slice(first, last), forest or no_clusters, room)[0]

    most = _CROWDED if is_crowded and forest and forest.min_samples <= 2 else count  # the pairs that a probe looks at
    sized = ((plan, np.minimum(plan.lasts - plan.firsts, most)) for plan in plans)
    return [partial(piece, plan, *span) for plan, sizes in sized for span in _pieces(sizes)]


def _product_tasks(rows: JoinRows, threshold: float, split: int, frequencies: Array) -> list[Task]:
    """Plan the join for the `multiply` kernel."""
    count, columns = len(rows.masses), columns_of(rows)
    reach = np.diff(np.concatenate([[0], np.cumsum(frequencies[rows.terms].astype(np.int64))])[rows.bounds])
    most = np.minimum(reach, count - np.maximum(np.arange(count) + 1, split))[: split or count]
    return [partial(multiply, rows, columns, threshold, split, *piece) for piece in _pieces(most)]
