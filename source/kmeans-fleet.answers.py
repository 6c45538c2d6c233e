"""Known right and wrong answers to the kmeans-fleet assignment. All are model-written.

Each block is the full text of one answer cell. The sentence of a wrong answer is shown to
students whose values match it, so it gives away neither the solution nor a hidden input.
"""

# %% right load: reads a table, then sets the index, with floats throughout
def load_fleet(path):
    return pd.read_table(path).set_index("Driver_ID").astype(float)

# %% wrong load: The driver's number is still a column, so k-means would treat it as a feature.
def load_fleet(path):
    return pd.read_csv(path, sep="\t")

# %% wrong load: The file is split at commas, so each whole line ends up as one value. Its separator is the tab.
def load_fleet(path):
    return pd.read_csv(path, index_col=0)

# %% wrong load: You dropped the drivers' numbers. The task keeps them, as the index.
def load_fleet(path):
    return pd.read_csv(path, sep="\t").drop(columns="Driver_ID")

# %% wrong load: You always read the same file, whatever path your function is given.
def load_fleet(path):
    return pd.read_csv("data_delivery_fleet.tsv", sep="\t", index_col=0)

# %% right scatter: lets pandas draw and label
def plot_fleet(fleet, ax):
    return fleet.plot.scatter(x="Distance_Feature", y="Speeding_Feature", ax=ax, alpha=0.4)

# %% right scatter: draws the dots with plot
def plot_fleet(fleet, ax):
    ax.plot(fleet["Distance_Feature"], fleet["Speeding_Feature"], ".", color="black")
    ax.set(xlabel="miles", ylabel="percent", title="Drivers")
    return ax

# %% wrong scatter: Your axes are exchanged: distance goes across and speeding goes up.
def plot_fleet(fleet, ax):
    return fleet.plot.scatter(x="Speeding_Feature", y="Distance_Feature", ax=ax)

# %% wrong scatter: The dots are right, but without axis labels a reader cannot tell what they show.
def plot_fleet(fleet, ax):
    ax.scatter(fleet["Distance_Feature"], fleet["Speeding_Feature"])
    return ax

# %% wrong scatter: You join the drivers with a line. They are in no order, so each is a dot of its own.
def plot_fleet(fleet, ax):
    ax.plot(fleet["Distance_Feature"], fleet["Speeding_Feature"])
    ax.set(xlabel="miles", ylabel="percent")
    return ax

# %% right standardise: uses scikit-learn's scaler
def standardise(points):
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit_transform(points)

# %% right standardise: loops over the columns
def standardise(points):
    result = np.zeros(points.shape)
    for j in range(points.shape[1]):
        column = points[:, j]
        if column.max() > column.min():
            result[:, j] = (column - np.mean(column)) / np.std(column)
    return result

# %% wrong standardise: Your standard deviation divides by n - 1, as pandas does. The task divides by n.
def standardise(points):
    table = pd.DataFrame(points)
    return ((table - table.mean()) / table.std()).fillna(0).to_numpy()

# %% wrong standardise: You use one mean and one deviation for the whole array. Each column needs its own.
def standardise(points):
    return (points - points.mean()) / points.std()

# %% wrong standardise: A column that never varies has deviation 0, and dividing by that gives nan.
def standardise(points):
    return (points - points.mean(axis=0)) / points.std(axis=0)

# %% wrong standardise: You squeeze each column between 0 and 1. That is min-max scaling, not standardising.
def standardise(points):
    from sklearn.preprocessing import MinMaxScaler

    return MinMaxScaler().fit_transform(points)

# %% wrong standardise: Rounding can leave a constant column a tiny deviation, which your test for exactly 0 misses.
def standardise(points):
    deviations = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(deviations == 0, 1, deviations)

# %% right assign: plain loops that return a list
def assign(points, centres):
    import math

    labels = []
    for point in points:
        distances = [math.dist(point, centre) for centre in centres]
        labels.append(distances.index(min(distances)))
    return labels

# %% right assign: uses SciPy's distance matrix
def assign(points, centres):
    from scipy.spatial.distance import cdist

    return cdist(centres, points).argmin(axis=0)

# %% wrong assign: You find the nearest point for each centre. The task asks for the nearest centre for each point.
def assign(points, centres):
    return np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=0)

# %% wrong assign: You add up absolute differences, which is the Manhattan distance. k-means uses the Euclidean one.
def assign(points, centres):
    return np.abs(points[:, None] - centres).sum(axis=2).argmin(axis=1)

# %% wrong assign: When two centres are equally near you take the later one. The lower number should win.
def assign(points, centres):
    labels = np.zeros(len(points), dtype=int)
    for i, point in enumerate(points):
        best = np.inf
        for j, centre in enumerate(centres):
            if np.linalg.norm(point - centre) <= best:
                best, labels[i] = np.linalg.norm(point - centre), j
    return labels

# %% wrong assign: This step is to be written from scratch, without a clustering library.
def assign(points, centres):
    from scipy.cluster.vq import vq

    return vq(points.astype(float), centres.astype(float))[0]

# %% equivalent assign: Dividing every distance by the number of features keeps the nearest centre.
# return (differences**2).mean(axis=-1).argmin(axis=1)

# %% right update: adds up sums and counts
def update(points, labels, centres):
    sums = np.zeros(centres.shape)
    np.add.at(sums, labels, points)
    counts = np.bincount(labels, minlength=len(centres))[:, None]
    return np.where(counts > 0, sums / np.maximum(counts, 1), centres)

# %% right update: groups with pandas
def update(points, labels, centres):
    means = pd.DataFrame(points).groupby(np.asarray(labels)).mean()
    return means.combine_first(pd.DataFrame(centres)).to_numpy(dtype=float)

# %% wrong update: A centre without points becomes nan, the mean of nothing. It should stay where it is.
def update(points, labels, centres):
    return np.array([points[labels == c].mean(axis=0) for c in range(len(centres))])

# %% wrong update: A centre without points disappears from your result, and the later centres change their numbers.
def update(points, labels, centres):
    return np.array([points[labels == c].mean(axis=0) for c in np.unique(labels)])

# %% wrong update: A copy of an integer array holds integers too, so your means lose their decimals.
def update(points, labels, centres):
    moved = centres.copy()
    for c in set(labels):
        moved[c] = points[labels == c].mean(axis=0)
    return moved

# %% wrong update: You overwrite the centres you were given, so the caller can no longer see whether they moved.
def update(points, labels, centres):
    centres = np.asarray(centres, dtype=float)
    for c in set(labels):
        centres[c] = points[labels == c].mean(axis=0)
    return centres

# %% right lloyd: stops when the labels stop changing
def lloyd(points, centres, max_rounds=100):
    rounds, previous = 0, None
    while rounds < max_rounds:
        labels = assign(points, centres)
        if previous is not None and np.array_equal(labels, previous):
            break
        centres, previous = update(points, labels, centres), labels
        rounds += 1
    return centres

# %% right lloyd: recursive, with a tolerance
def lloyd(points, centres, max_rounds=100):
    moved = update(points, assign(points, centres), centres)
    if max_rounds == 1 or np.allclose(moved, centres):
        return moved
    return lloyd(points, moved, max_rounds - 1)

# %% wrong lloyd: The centres move only once. Each round has to start from the centres of the round before.
def lloyd(points, centres, max_rounds=100):
    for _ in range(max_rounds):
        moved = update(points, assign(points, centres), centres)
    return moved

# %% wrong lloyd: You stop as soon as any one centre rests, while the others are still moving.
def lloyd(points, centres, max_rounds=100):
    for _ in range(max_rounds):
        moved = update(points, assign(points, centres), centres)
        if (moved == centres).all(axis=1).any():
            return moved
        centres = moved
    return centres

# %% wrong lloyd: You always run until the centres rest, and ignore the limit on the number of rounds.
def lloyd(points, centres, max_rounds=100):
    while True:
        moved = update(points, assign(points, centres), centres)
        if np.array_equal(moved, centres):
            return moved
        centres = moved

# %% wrong lloyd: You stop once the moves are below a fixed tolerance, which is too early when the coordinates are small.
def lloyd(points, centres, max_rounds=100):
    for _ in range(max_rounds):
        before, centres = centres, update(points, assign(points, centres), centres)
        if np.abs(centres - before).max() < 1e-4:
            break
    return centres

# %% right wcss: size times variance
def wcss(points, labels):
    total = 0.0
    for c in set(labels):
        members = points[labels == c]
        total += len(members) * members.var(axis=0).sum()
    return float(total)

# %% wrong wcss: You add up the distances themselves. WCSS adds up their squares.
def wcss(points, labels):
    means = pd.DataFrame(points).groupby(labels).transform("mean").to_numpy()
    return np.linalg.norm(points - means, axis=1).sum()

# %% wrong wcss: You average over the points. WCSS is a sum.
def wcss(points, labels):
    means = pd.DataFrame(points).groupby(labels).transform("mean").to_numpy()
    return ((points - means) ** 2).sum(axis=1).mean()

# %% wrong wcss: You assume that the clusters are numbered from 0 without gaps, and so leave some of them out.
def wcss(points, labels):
    clusters = [points[labels == c] for c in range(len(set(labels)))]
    return sum(((m - m.mean(axis=0)) ** 2).sum() for m in clusters if len(m))

# %% right explained: computes the between-cluster sum directly
def explained_variance(points, labels):
    middle = points.mean(axis=0)
    between = sum(
        (labels == c).sum() * np.sum((points[labels == c].mean(axis=0) - middle) ** 2)
        for c in np.unique(labels)
    )
    return between / np.sum((points - middle) ** 2) * 100

# %% right explained: treats all points as one cluster
def explained_variance(points, labels):
    return (1 - wcss(points, labels) / wcss(points, np.zeros(len(points), dtype=int))) * 100

# %% wrong explained: You return the share that is left within the clusters, which is the unexplained part.
def explained_variance(points, labels):
    return 100 * wcss(points, labels) / ((points - points.mean(axis=0)) ** 2).sum()

# %% wrong explained: You return a fraction between 0 and 1. The task asks for a percentage.
def explained_variance(points, labels):
    return 1 - wcss(points, labels) / ((points - points.mean(axis=0)) ** 2).sum()

# %% wrong explained: Your total is measured from one mean of all the numbers. Each feature has its own mean.
def explained_variance(points, labels):
    return 100 * (1 - wcss(points, labels) / ((points - points.mean()) ** 2).sum())

# %% right silhouette: matrix algebra on scikit-learn's pairwise distances
def silhouette(points, labels):
    from sklearn.metrics import pairwise_distances

    member = labels[:, None] == np.unique(labels)
    sums = pairwise_distances(points) @ member
    sizes = member.sum(axis=0)
    others = (member * sizes).sum(axis=1) - 1
    a = sums[member] / np.maximum(others, 1)
    b = np.where(member, np.inf, sums / sizes).min(axis=1)
    return np.where(others > 0, (b - a) / np.maximum(a, b), 0).mean()

# %% right silhouette: plain Python
def silhouette(points, labels):
    from math import dist
    from statistics import fmean

    total = 0
    for i, point in enumerate(points):
        seen = {}
        for j, other in enumerate(points):
            if i != j:
                seen.setdefault(labels[j], []).append(dist(point, other))
        if labels[i] in seen:
            a = fmean(seen.pop(labels[i]))
            b = min(map(fmean, seen.values()))
            total += 1 - a / b if a < b else b / a - 1
    return total / len(points)

# %% wrong silhouette: Your a includes the point's distance to itself, which makes every cluster look tighter than it is.
def silhouette(points, labels):
    scores = []
    for point, label in zip(points, labels):
        d = np.linalg.norm(points - point, axis=1)
        a = d[labels == label].mean()
        b = min(d[labels == c].mean() for c in set(labels) if c != label)
        scores.append((b - a) / max(a, b) if (labels == label).sum() > 1 else 0)
    return np.mean(scores)

# %% wrong silhouette: Your b averages over all the other clusters together. Only the nearest one counts.
def silhouette(points, labels):
    scores = []
    for point, label in zip(points, labels):
        d = np.linalg.norm(points - point, axis=1)
        others = (labels == label).sum() - 1
        a, b = d[labels == label].sum() / max(others, 1), d[labels != label].mean()
        scores.append((b - a) / max(a, b) if others else 0)
    return np.mean(scores)

# %% wrong silhouette: A point that is alone in its cluster gets a perfect score from you. By definition it scores 0.
def silhouette(points, labels):
    scores = []
    for point, label in zip(points, labels):
        d = np.linalg.norm(points - point, axis=1)
        a = d[labels == label].sum() / max((labels == label).sum() - 1, 1)
        b = min(d[labels == c].mean() for c in set(labels) if c != label)
        scores.append((b - a) / max(a, b))
    return np.mean(scores)

# %% wrong silhouette: The silhouette is to be written from scratch here, without scikit-learn's function.
def silhouette(points, labels):
    return silhouette_score(points, labels)

# %% right fit: another seed, and Elkan's algorithm
def fit_kmeans(points, k):
    model = KMeans(k, n_init=10, random_state=42, algorithm="elkan")
    model.fit(points)
    return model.labels_

# %% right fit: starts from random points
def fit_kmeans(points, k):
    return KMeans(k, init="random", n_init=20, random_state=2027).fit(points).predict(points)

# %% right fit: runs the restarts itself
def fit_kmeans(points, k):
    models = [KMeans(k, n_init=1, random_state=seed).fit(points) for seed in range(100, 110)]
    return min(models, key=lambda model: model.inertia_).labels_

# %% wrong fit: You run k-means from a single start, so it often stays in a poor local optimum.
def fit_kmeans(points, k):
    return KMeans(n_clusters=k, random_state=42).fit_predict(points)

# %% wrong fit: Your starts are not seeded, so the same call gives different labels each time.
def fit_kmeans(points, k):
    return KMeans(n_clusters=k, n_init=10).fit_predict(points)

# %% equivalent fit: The task allows any number of starts from 10 upwards.
# return KMeans(n_clusters=k, n_init=11, random_state=0).fit_predict(points)

# %% right sweep: fills a frame cell by cell
def sweep(points, ks):
    columns = ["wcss", "explained", "silhouette", "davies_bouldin"]
    scores = pd.DataFrame(np.nan, index=pd.Index(ks, name="k"), columns=columns)
    for k in scores.index:
        labels = fit_kmeans(points, k)
        scores.loc[k, "wcss"] = wcss(points, labels)
        scores.loc[k, "explained"] = explained_variance(points, labels)
        if k != 1:
            scores.loc[k, "silhouette"] = silhouette(points, labels)
            scores.loc[k, "davies_bouldin"] = davies_bouldin_score(points, labels)
    return scores

# %% wrong sweep: Your rows are numbered from 0. The index should hold the values of k.
def sweep(points, ks):
    rows = []
    for k in ks:
        labels = fit_kmeans(points, k)
        row = {"wcss": wcss(points, labels), "explained": explained_variance(points, labels)}
        if k > 1:
            row["silhouette"] = silhouette_score(points, labels)
            row["davies_bouldin"] = davies_bouldin_score(points, labels)
        rows.append(row)
    return pd.DataFrame(rows)

# %% wrong sweep: For a single cluster you report 0, which Davies-Bouldin would take for a perfect score. Both measures are undefined there.
def sweep(points, ks):
    rows = {}
    for k in ks:
        labels = fit_kmeans(points, k)
        rows[k] = {
            "wcss": wcss(points, labels),
            "explained": explained_variance(points, labels),
            "silhouette": silhouette_score(points, labels) if k > 1 else 0,
            "davies_bouldin": davies_bouldin_score(points, labels) if k > 1 else 0,
        }
    return pd.DataFrame(rows).T

# %% equivalent sweep: The task does not ask for a name on the index.
# return pd.DataFrame(rows, index=pd.Index(ks))

# %% right choose: looks up the positions of the best values
def choose_k(scores):
    ks = list(scores.index)
    return [ks[np.nanargmax(scores.silhouette)], ks[np.nanargmin(scores.davies_bouldin)]]

# %% wrong choose: You take the highest Davies-Bouldin index. For that measure, lower is better.
def choose_k(scores):
    return scores["silhouette"].idxmax(), scores["davies_bouldin"].idxmax()

# %% wrong choose: You return the positions of the best rows, not their values of k.
def choose_k(scores):
    return scores["silhouette"].argmax(), scores["davies_bouldin"].argmin()

# %% wrong choose: You turn a position into k by adding 1, which works only if k counts up from 1 without gaps.
def choose_k(scores):
    return scores["silhouette"].argmax() + 1, scores["davies_bouldin"].argmin() + 1

# %% right curve: lets pandas draw
def plot_measure(scores, measure, ax):
    return scores[measure].plot(ax=ax, style="s--", xlabel="k", ylabel=measure.title(), grid=True)

# %% wrong curve: You draw the values over 0, 1, 2, ... instead of over k, so the elbow appears in the wrong place.
def plot_measure(scores, measure, ax):
    ax.plot(scores[measure].to_numpy(), marker="o")
    ax.set(xlabel="k", ylabel=measure)
    return ax

# %% right curve: makes the axes current, then uses pyplot
def plot_measure(scores, measure, ax):
    plt.sca(ax)
    plt.plot(list(scores.index), list(scores[measure]), "o-")
    plt.xlabel("k")
    plt.ylabel(measure)
    return ax

# %% wrong curve: The axes you were given stay empty. pyplot's functions draw on the current axes, which may be other ones.
def plot_measure(scores, measure, ax):
    plt.plot(scores.index, scores[measure], "o-")
    plt.xlabel("k")
    plt.ylabel(measure)
    return ax

# %% wrong curve: You always draw the WCSS, whichever measure is asked for.
def plot_measure(scores, measure, ax):
    ax.plot(scores.index, scores["wcss"], marker="o")
    ax.set(xlabel="k", ylabel=measure)
    return ax

# %% right segment: scales with pandas and fits with its own seed
def segment(fleet, k, scale):
    if scale:
        fleet = (fleet - fleet.mean()) / fleet.std()
    return pd.Series(KMeans(k, n_init=10, random_state=7).fit_predict(fleet), index=fleet.index)

# %% wrong segment: You never standardise, so the feature with the largest numbers always decides.
def segment(fleet, k, scale):
    return fit_kmeans(fleet.to_numpy(), k)

# %% wrong segment: You standardise even when you are asked not to.
def segment(fleet, k, scale):
    return fit_kmeans(standardise(fleet.to_numpy()), k)

# %% wrong segment: The drivers' numbers went into the clustering as if they were a feature.
def segment(fleet, k, scale):
    points = fleet.reset_index().to_numpy()
    return fit_kmeans(standardise(points) if scale else points, k)

# %% right profile: builds one row per cluster
def profile(fleet, labels):
    rows = {
        c: {**fleet[labels == c].mean(), "drivers": np.sum(labels == c)} for c in sorted(set(labels))
    }
    return pd.DataFrame.from_dict(rows, orient="index")

# %% wrong profile: You report medians. A k-means centre is a mean.
def profile(fleet, labels):
    return fleet.groupby(labels).median().assign(drivers=fleet.groupby(labels).size())

# %% wrong profile: You add a column to the table you were given, where it would be clustered as a feature the next time.
def profile(fleet, labels):
    fleet["cluster"] = labels
    return fleet.groupby("cluster").mean().assign(drivers=fleet.groupby("cluster").size())

# %% wrong profile: Your means are in standard deviations. A manager needs miles and percentages.
def profile(fleet, labels):
    clusters = ((fleet - fleet.mean()) / fleet.std(ddof=0)).groupby(labels)
    return clusters.mean().assign(drivers=clusters.size())

# %% wrong profile: You renumber the rows, so the index no longer says which cluster each row describes.
def profile(fleet, labels):
    clusters = fleet.groupby(labels)
    return clusters.mean().assign(drivers=clusters.size()).reset_index(drop=True)

# %% right blobs: uses the global generator, unseeded
def three_blobs(spread, size=100):
    return np.vstack([np.random.randn(size, 2) * spread + c for c in ([0, 0], [6, 6], [0, 6])])

# %% right blobs: uses scikit-learn's generator
def three_blobs(spread, size=100):
    from sklearn.datasets import make_blobs

    middles = [(0, 0), (6, 6), (0, 6)]
    return make_blobs([size] * 3, centers=middles, cluster_std=spread, shuffle=False, random_state=5)[0]

# %% wrong blobs: You use the spread as a variance. It is the standard deviation.
def three_blobs(spread, size=100):
    rng = np.random.default_rng(1)
    middles = ([0, 0], [6, 6], [0, 6])
    return np.vstack([rng.multivariate_normal(c, spread * np.eye(2), size) for c in middles])

# %% wrong blobs: Both coordinates of a point get the same noise, so your blobs are diagonal lines.
def three_blobs(spread, size=100):
    noise = np.random.default_rng(1).normal(0, spread, (3 * size, 1))
    return np.repeat([[0, 0], [6, 6], [0, 6]], size, axis=0) + noise

# %% right concepts: small letters
answers = dict(zip("abcd", "caab"))

# %% wrong concepts: The silhouette divides one distance by another, so a common factor cancels.
answers = {"a": "D", "b": "A", "c": "A", "d": "B"}

# %% wrong concepts: A point on the border is about as far from one cluster as from the other, so its silhouette is near 0.
answers = {"a": "C", "b": "B", "c": "A", "d": "B"}

# %% wrong concepts: Three pairs are the best clustering, but Lloyd's algorithm stops as soon as no point changes its cluster.
answers = {"a": "C", "b": "A", "c": "B", "d": "B"}

# %% wrong concepts: k-means does depend on units: it adds up the squared differences of the features as they are.
answers = {"a": "C", "b": "A", "c": "A", "d": "A"}
