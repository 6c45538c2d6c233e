"""Known right and wrong answers to the kprototypes-stocks assignment. All are model-written.

Each block is the full text of one answer cell. The sentence of a wrong answer is shown to
students whose values match it, so it gives away neither the solution nor a hidden input.
"""

# %% right load: reads a table, then sets the index
def load_stocks(path):
    table = pd.read_table(path)
    return table.set_index(table.columns[0])

# %% wrong load: The identifier is still a column, so it would be clustered as one more category.
def load_stocks(path):
    return pd.read_csv(path, sep="\t")

# %% wrong load: You drop the rows that have gaps. They are to be kept, and filled later.
def load_stocks(path):
    return pd.read_csv(path, sep="\t", index_col=0).dropna()

# %% wrong load: The file is split at commas, so each whole line ends up as one value. Its separator is the tab.
def load_stocks(path):
    return pd.read_csv(path, index_col=0)

# %% right indices: selects by dtype and looks up the positions
def categorical_indices(table):
    return [table.columns.get_loc(name) for name in table.select_dtypes(exclude="number")]

# %% right indices: reads NumPy's kind codes
def categorical_indices(table):
    return list(np.flatnonzero([dtype.kind not in "iuf" for dtype in table.dtypes]))

# %% wrong indices: You return the names of the columns. kmodes needs their positions.
def categorical_indices(table):
    return list(table.select_dtypes(exclude="number").columns)

# %% wrong indices: You look for the dtype object only, but pandas has other dtypes for text too.
def categorical_indices(table):
    return [i for i, dtype in enumerate(table.dtypes) if dtype == np.dtype(object)]

# %% wrong indices: You take every column without decimals for a category, but whole numbers are numeric too.
def categorical_indices(table):
    return [i for i, dtype in enumerate(table.dtypes) if dtype.kind != "f"]

# %% wrong indices: The positions are right, but they are in a NumPy array, which kmodes refuses.
def categorical_indices(table):
    return np.flatnonzero([dtype.kind not in "iuf" for dtype in table.dtypes])

# %% right gaps: counts the values in a loop
def fill_gaps(table):
    filled = table.copy()
    for position, name in enumerate(table.columns):
        if position in categorical_indices(table):
            value = table[name].value_counts().sort_index().idxmax()
        else:
            value = np.nanmedian(table[name])
        # pandas refuses a fraction for a column of integers, even for no rows.
        if table[name].isna().any():
            filled.loc[table[name].isna(), name] = value
    return filled

# %% right gaps: fills twice
def fill_gaps(table):
    return table.fillna(table.median(numeric_only=True)).fillna(table.mode().iloc[0])

# %% wrong gaps: You fill numeric gaps with the mean, which a few giants drag upwards. The task asks for the median.
def fill_gaps(table):
    return table.fillna(table.mean(numeric_only=True)).fillna(table.mode().iloc[0])

# %% wrong gaps: You fill only the numeric gaps. The categorical columns still have theirs.
def fill_gaps(table):
    return table.fillna(table.median(numeric_only=True))

# %% wrong gaps: You drop the rows that have gaps instead of filling them.
def fill_gaps(table):
    return table.dropna()

# %% wrong gaps: You fill the gaps in the table you were given. Return a new one and leave the original alone.
def fill_gaps(table):
    table.fillna(table.median(numeric_only=True), inplace=True)
    table.fillna(table.mode().iloc[0], inplace=True)
    return table

# %% right scale: uses scikit-learn's scaler
def scale_numbers(table):
    from sklearn.preprocessing import StandardScaler

    names = table.columns.delete(categorical_indices(table))
    values = StandardScaler().fit_transform(np.arcsinh(table[names].to_numpy(dtype=float)))
    return table.assign(**dict(zip(names, values.T)))

# %% right scale: writes arcsinh out as a logarithm
def scale_numbers(table):
    columns = {}
    for name in table:
        columns[name] = table[name]
        if pd.api.types.is_numeric_dtype(table[name]):
            x = table[name].to_numpy(dtype=float)
            y = np.sign(x) * np.log(abs(x) + np.sqrt(x * x + 1))
            columns[name] = (y - y.mean()) / y.std()
    return pd.DataFrame(columns, index=table.index)

# %% wrong scale: Your standard deviation divides by n - 1, which is the default in pandas. The task divides by n.
def scale_numbers(table):
    y = np.arcsinh(table.select_dtypes("number"))
    return table.assign(**((y - y.mean()) / y.std()))

# %% wrong scale: You standardise without taming the skew first, so the giants remain far from all the rest.
def scale_numbers(table):
    y = table.select_dtypes("number")
    return table.assign(**((y - y.mean()) / y.std(ddof=0)))

# %% wrong scale: Your two steps are in the wrong order, so the columns do not end with mean 0 and deviation 1.
def scale_numbers(table):
    y = table.select_dtypes("number")
    return table.assign(**np.arcsinh((y - y.mean()) / y.std(ddof=0)))

# %% wrong scale: You return only the numeric columns. k-prototypes needs the categorical ones too.
def scale_numbers(table):
    y = np.arcsinh(table.select_dtypes("number"))
    return (y - y.mean()) / y.std(ddof=0)

# %% right distance: splits the row with NumPy
def mixed_distance(row, centre, categorical_idx, gamma):
    difference = np.delete(row, categorical_idx).astype(float) - np.delete(centre, categorical_idx)
    mismatches = np.count_nonzero(row[categorical_idx] != centre[categorical_idx])
    return float(difference @ difference + gamma * mismatches)

# %% right distance: a plain loop
def mixed_distance(row, centre, categorical_idx, gamma):
    total = 0.0
    for j, (a, b) in enumerate(zip(row, centre)):
        if j not in categorical_idx:
            total += (a - b) * (a - b)
        elif a != b:
            total += gamma
    return total

# %% wrong distance: You take the root of the numeric part. The mixed distance keeps it squared.
def mixed_distance(row, centre, categorical_idx, gamma):
    squares = np.sum((np.delete(row, categorical_idx) - np.delete(centre, categorical_idx)) ** 2)
    return squares**0.5 + gamma * np.sum(row[categorical_idx] != centre[categorical_idx])

# %% wrong distance: You count the categories that match. It is the mismatches that add to the distance.
def mixed_distance(row, centre, categorical_idx, gamma):
    squares = np.sum((np.delete(row, categorical_idx) - np.delete(centre, categorical_idx)) ** 2)
    return squares + gamma * np.sum(row[categorical_idx] == centre[categorical_idx])

# %% wrong distance: Gamma weighs the numeric part in your distance. It belongs to the mismatches.
def mixed_distance(row, centre, categorical_idx, gamma):
    squares = np.sum((np.delete(row, categorical_idx) - np.delete(centre, categorical_idx)) ** 2)
    return gamma * squares + np.sum(row[categorical_idx] != centre[categorical_idx])

# %% wrong distance: Gamma is missing from your distance, so every mismatch counts 1.
def mixed_distance(row, centre, categorical_idx, gamma):
    squares = np.sum((np.delete(row, categorical_idx) - np.delete(centre, categorical_idx)) ** 2)
    return squares + np.sum(row[categorical_idx] != centre[categorical_idx])

# %% wrong distance: You tell categories by their type, so a category written as a number is subtracted like one.
def mixed_distance(row, centre, categorical_idx, gamma):
    return sum(gamma * (a != b) if isinstance(a, str) else (a - b) ** 2 for a, b in zip(row, centre))

# %% right prototype: finds the mode with np.unique
def prototype(X, categorical_idx):
    centre = np.empty(X.shape[1], dtype=object)
    for j in range(X.shape[1]):
        if j in categorical_idx:
            values, counts = np.unique(X[:, j], return_counts=True)
            centre[j] = values[counts.argmax()]
        else:
            centre[j] = X[:, j].astype(float).mean()
    return centre

# %% right prototype: uses the statistics module
def prototype(X, categorical_idx):
    from statistics import fmean, multimode

    entries = [min(multimode(c)) if j in categorical_idx else fmean(c) for j, c in enumerate(zip(*X))]
    return np.array(entries, dtype=object)

# %% wrong prototype: In a tie you take the category that appears first. The task asks for the one that sorts first.
def prototype(X, categorical_idx):
    from statistics import mode

    entries = [mode(c) if j in categorical_idx else np.mean(c) for j, c in enumerate(X.T)]
    return np.array(entries, dtype=object)

# %% wrong prototype: You take the median of the numeric columns. Squared differences are smallest at the mean.
def prototype(X, categorical_idx):
    entries = [pd.Series(c).mode()[0] if j in categorical_idx else np.median(c) for j, c in enumerate(X.T)]
    return np.array(entries, dtype=object)

# %% wrong prototype: Your means have turned into text, because an ordinary NumPy array holds only one type.
def prototype(X, categorical_idx):
    return np.array([pd.Series(c).mode()[0] if j in categorical_idx else c.mean() for j, c in enumerate(X.T)])

# %% right assign: takes the minimum with a key
def assign(X, centres, categorical_idx, gamma):
    def nearest(row):
        return min(range(len(centres)), key=lambda c: mixed_distance(row, centres[c], categorical_idx, gamma))

    return np.array(list(map(nearest, X)))

# %% right assign: broadcasts, without mixed_distance
def assign(X, centres, categorical_idx, gamma):
    numeric = [j for j in range(X.shape[1]) if j not in categorical_idx]
    squares = ((X[:, None, numeric] - centres[:, numeric]).astype(float) ** 2).sum(axis=2)
    mismatches = (X[:, None, categorical_idx] != centres[:, categorical_idx]).sum(axis=2)
    return (squares + gamma * mismatches).argmin(axis=1)

# %% wrong assign: You give each stock to its farthest prototype.
def assign(X, centres, categorical_idx, gamma):
    return np.array([np.argmax([mixed_distance(r, c, categorical_idx, gamma) for c in centres]) for r in X])

# %% wrong assign: You find the nearest stock for each prototype. The task asks for the nearest prototype for each stock.
def assign(X, centres, categorical_idx, gamma):
    return np.array([np.argmin([mixed_distance(r, c, categorical_idx, gamma) for r in X]) for c in centres])

# %% equivalent assign: The mixed distance is symmetric.
# distances = [[mixed_distance(c, row, categorical_idx, gamma) for c in centres] for row in X]

# %% right cost: looks each row's prototype up in a dictionary
def total_cost(X, labels, categorical_idx, gamma):
    centres = {c: prototype(X[labels == c], categorical_idx) for c in set(labels)}
    return np.sum([mixed_distance(r, centres[c], categorical_idx, gamma) for r, c in zip(X, labels)])

# %% right cost: variances and counts, without the earlier functions
def total_cost(X, labels, categorical_idx, gamma):
    cost = 0.0
    for _, members in pd.DataFrame(X).groupby(labels):
        for j, column in members.items():
            if j in categorical_idx:
                cost += gamma * (len(column) - column.value_counts().max())
            else:
                cost += len(column) * column.astype(float).var(ddof=0)
    return cost

# %% wrong cost: You average the distances. The cost is their sum.
def total_cost(X, labels, categorical_idx, gamma):
    centres = {c: prototype(X[labels == c], categorical_idx) for c in set(labels)}
    return np.mean([mixed_distance(r, centres[c], categorical_idx, gamma) for r, c in zip(X, labels)])

# %% wrong cost: You square the mixed distance, but its numeric part is squared already.
def total_cost(X, labels, categorical_idx, gamma):
    centres = {c: prototype(X[labels == c], categorical_idx) for c in set(labels)}
    return sum(mixed_distance(r, centres[c], categorical_idx, gamma) ** 2 for r, c in zip(X, labels))

# %% wrong cost: You measure each stock against its nearest prototype, not against that of the cluster it was given.
def total_cost(X, labels, categorical_idx, gamma):
    centres = [prototype(X[labels == c], categorical_idx) for c in set(labels)]
    return sum(min(mixed_distance(r, c, categorical_idx, gamma) for c in centres) for r in X)

# %% equivalent cost: The mixed distance is symmetric.
# cost += sum(mixed_distance(centre, row, categorical_idx, gamma) for row in members)

# %% right fit: Huang's start with another seed
def fit_prototypes(X, categorical_idx, k, gamma, starts=5):
    model = KPrototypes(n_clusters=k, init="Huang", gamma=gamma, n_init=starts, random_state=42)
    model.fit_predict(X, categorical=categorical_idx)
    return model

# %% right fit: Cao's start with another seed, on a DataFrame
def fit_prototypes(X, categorical_idx, k, gamma, starts=5):
    model = KPrototypes(k, gamma=gamma, init="Cao", n_init=starts, random_state=2027)
    return model.fit(pd.DataFrame(X), categorical=list(categorical_idx))

# %% right fit: tries the starts in a loop of its own
def fit_prototypes(X, categorical_idx, k, gamma, starts=5):
    models = [KPrototypes(k, gamma=gamma, n_init=1, random_state=seed) for seed in range(starts)]
    return min((model.fit(X, categorical=categorical_idx) for model in models), key=lambda m: m.cost_)

# %% wrong fit: You do not pass gamma on, so the library picks its own.
def fit_prototypes(X, categorical_idx, k, gamma, starts=5):
    return KPrototypes(k, n_init=starts, random_state=0).fit(X, categorical=categorical_idx)

# %% wrong fit: You try one start, however many are asked for. The first numeric centres are random even with Cao's method, so a single start can end badly.
def fit_prototypes(X, categorical_idx, k, gamma, starts=5):
    return KPrototypes(k, gamma=gamma, n_init=1, random_state=0).fit(X, categorical=categorical_idx)

# %% wrong fit: Your starts are not seeded, so the same call can give different clusters each time.
def fit_prototypes(X, categorical_idx, k, gamma, starts=5):
    return KPrototypes(k, gamma=gamma, n_init=starts).fit(X, categorical=categorical_idx)

# %% right centroids: takes the columns off one by one
def read_centroids(centroids, table):
    categorical = categorical_indices(table)
    split = table.shape[1] - len(categorical)
    numbers, texts = iter(centroids[:, :split].astype(float).T), iter(centroids[:, split:].T)
    return pd.DataFrame({name: next(texts if j in categorical else numbers) for j, name in enumerate(table)})

# %% wrong centroids: You name the columns in the table's order, but kmodes puts the numeric ones first.
def read_centroids(centroids, table):
    return pd.DataFrame(centroids, columns=table.columns)

# %% wrong centroids: Your columns are in the right places, but the numbers in them are still text.
def read_centroids(centroids, table):
    names = [*table.select_dtypes("number"), *table.select_dtypes(exclude="number")]
    return pd.DataFrame(centroids, columns=names)[table.columns]

# %% right curve: recomputes the cost from the labels
def cost_curve(X, categorical_idx, ks, gamma):
    costs = []
    for k in ks:
        labels = fit_prototypes(X, categorical_idx, k, gamma).labels_
        costs.append(total_cost(X, labels, categorical_idx, gamma))
    return costs

# %% wrong curve: You count k up from 1 instead of using the values you are given.
def cost_curve(X, categorical_idx, ks, gamma):
    return [fit_prototypes(X, categorical_idx, i + 1, gamma).cost_ for i in range(len(ks))]

# %% wrong curve: You always fit with the same gamma, whichever one you are given.
def cost_curve(X, categorical_idx, ks, gamma):
    return [fit_prototypes(X, categorical_idx, k, 0.5).cost_ for k in ks]

# %% right elbow: lets pandas draw
def plot_elbow(ks, costs, ax):
    return pd.Series(costs, index=ks).plot(ax=ax, style="x-", xlabel="k", ylabel="cost_", title="Elbow")

# %% wrong elbow: You draw the costs over 0, 1, 2, ... instead of over k, so the elbow appears in the wrong place.
def plot_elbow(ks, costs, ax):
    ax.plot(costs, marker="o")
    ax.set(xlabel="k", ylabel="cost")
    return ax

# %% wrong elbow: The axes you were given stay empty. pyplot's functions draw on the current axes, which may be other ones.
def plot_elbow(ks, costs, ax):
    plt.plot(ks, costs, "o-")
    plt.xlabel("k")
    plt.ylabel("cost")
    return ax

# %% wrong elbow: The curve is right, but without axis labels a reader cannot tell what it shows.
def plot_elbow(ks, costs, ax):
    ax.plot(ks, costs, marker="o")
    return ax

# %% right choose: computes all the gains at once
def find_elbow(ks, costs, min_gain=0.1):
    small = np.flatnonzero(-np.diff(costs) / costs[:-1] < min_gain)
    return ks[small[0]] if len(small) else max(ks)

# %% wrong choose: You return the k after the small gain, so you keep the very cluster that was not worth adding.
def find_elbow(ks, costs, min_gain=0.1):
    for i in range(1, len(ks)):
        if 1 - costs[i] / costs[i - 1] < min_gain:
            return ks[i]
    return ks[-1]

# %% wrong choose: You take the k with the lowest cost, which is nearly always the largest one you tried.
def find_elbow(ks, costs, min_gain=0.1):
    return ks[np.argmin(costs)]

# %% wrong choose: You measure each saving against the very first cost. The gain is a share of the cost at that k.
def find_elbow(ks, costs, min_gain=0.1):
    small = np.flatnonzero(-np.diff(costs) / costs[0] < min_gain)
    return ks[small[0]] if len(small) else ks[-1]

# %% right segment: a pandas pipeline with its own model
def segment(table, k, gamma):
    prepared = table.pipe(fill_gaps).pipe(scale_numbers)
    model = KPrototypes(k, gamma=gamma, init="Huang", n_init=8, random_state=7)
    return model.fit_predict(prepared, categorical=categorical_indices(table)).tolist()

# %% wrong segment: You cluster the unscaled numbers, so the largest figures decide alone and gamma has no say.
def segment(table, k, gamma):
    return fit_prototypes(fill_gaps(table).to_numpy(), categorical_indices(table), k, gamma).labels_

# %% wrong segment: You drop the stocks that have gaps, so your labels no longer line up with the table's rows.
def segment(table, k, gamma):
    X = scale_numbers(table.dropna()).to_numpy()
    return fit_prototypes(X, categorical_indices(table), k, gamma).labels_

# %% right profile: builds one row per cluster
def profile(table, labels):
    rows = []
    for c in np.unique(labels):
        members = table[labels == c]
        row = members.mode().iloc[0].to_dict() | members.median(numeric_only=True).to_dict()
        rows.append(row | {"stocks": len(members)})
    return pd.DataFrame(rows, index=pd.Index(np.unique(labels), name="cluster"))

# %% wrong profile: You report means, which a few giants drag upwards. The task asks for medians.
def profile(table, labels):
    clusters = table.groupby(labels)
    typical = clusters.agg(lambda c: c.mean() if c.dtype.kind in "if" else c.mode()[0])
    return typical.assign(stocks=clusters.size())

# %% wrong profile: Your profile leaves out the categorical columns, which are half of what describes a cluster.
def profile(table, labels):
    clusters = table.groupby(labels)
    return clusters.median(numeric_only=True).assign(stocks=clusters.size())

# %% wrong profile: You give the labels an index of their own, so pandas cannot match them to stocks that are indexed by ID.
def profile(table, labels):
    clusters = table.groupby(pd.Series(labels))
    typical = clusters.agg(lambda c: c.median() if c.dtype.kind in "if" else c.mode()[0])
    return typical.assign(stocks=clusters.size())

# %% right concepts: small letters
answers = dict(zip("abcd", "bdab"))

# %% wrong concepts: Two different sectors differ in more than one of the 11 columns.
answers = {"a": "A", "b": "D", "c": "A", "d": "B"}

# %% wrong concepts: The numeric columns take over when gamma is near 0, not when it is large.
answers = {"a": "B", "b": "A", "c": "A", "d": "B"}

# %% wrong concepts: A larger gamma raises the cost of the very same clusters, so the lower cost does not show better ones.
answers = {"a": "B", "b": "D", "c": "B", "d": "B"}

# %% wrong concepts: However many groups the data has, the best cost cannot rise when you add a cluster.
answers = {"a": "B", "b": "D", "c": "A", "d": "A"}
