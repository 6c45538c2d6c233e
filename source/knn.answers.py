"""Known right and wrong answers to the knn assignment. All are model-written.

Each block is the full text of one answer cell. The sentence of a wrong answer is shown to
students whose values match it, so it gives away neither the solution nor a hidden input.
"""

# %% right split: splits the row numbers and indexes with them
def split_data(X, y):
    train, test = train_test_split(np.arange(len(y)), train_size=0.8, stratify=y, random_state=42)
    return X[train], X[test], y[train], y[test]

# %% wrong split: Your split is not stratified, so the classes can have different shares in the two parts.
def split_data(X, y):
    return train_test_split(X, y, test_size=0.2, random_state=42)

# %% wrong split: You hold out a quarter of the rows, which is scikit-learn's default. The task asks for 20%.
def split_data(X, y):
    return train_test_split(X, y, random_state=42, stratify=y)

# %% wrong split: You return the four parts in another order. Both feature arrays come before the labels.
def split_data(X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=42, stratify=y)
    return X_train, y_train, X_test, y_test

# %% wrong split: You cut off the last rows without shuffling. In sorted data they all belong to the same class.
def split_data(X, y):
    cut = int(0.8 * len(y))
    return X[:cut], X[cut:], y[:cut], y[cut:]

# %% right tree: takes the labels from the probabilities
def tree_predict(X_train, y_train, X_test):
    model = DecisionTreeClassifier(random_state=42, max_depth=2)
    model.fit(X_train, y_train)
    probabilities = model.predict_proba(X_test)
    return [model.classes_[probabilities.argmax(axis=1)], probabilities]

# %% wrong tree: Your tree has no limit on its depth, so it grows until it has memorised the training rows.
def tree_predict(X_train, y_train, X_test):
    tree = DecisionTreeClassifier(random_state=42).fit(X_train, y_train)
    return tree.predict(X_test), tree.predict_proba(X_test)

# %% wrong tree: You predict for the training rows. The task asks about the test rows.
def tree_predict(X_train, y_train, X_test):
    tree = DecisionTreeClassifier(max_depth=2, random_state=42).fit(X_train, y_train)
    return tree.predict(X_train), tree.predict_proba(X_train)

# %% right distances: plain Python loops, returning a list
import math

def euclidean_distances(points, query):
    result = []
    for row in points:
        total = 0
        for a, b in zip(row, query):
            total += (a - b) * (a - b)
        result.append(math.sqrt(total))
    return result

# %% right distances: NumPy's norm
def euclidean_distances(points, query):
    return np.linalg.norm(query - points, axis=-1)

# %% right distances: SciPy's cdist
from scipy.spatial.distance import cdist

def euclidean_distances(points, query):
    return cdist([query], points)[0]

# %% right distances: expands the square, which rounds differently
def euclidean_distances(points, query):
    squares = np.einsum("ij,ij->i", points, points) - 2 * points @ query + query @ query
    return np.maximum(squares, 0) ** 0.5

# %% wrong distances: These are the squared distances. The last step of the formula is missing.
def euclidean_distances(points, query):
    return ((points - query) ** 2).sum(axis=1)

# %% wrong distances: You add the differences before squaring, so positive and negative ones cancel.
def euclidean_distances(points, query):
    return np.sqrt((points - query).sum(axis=1) ** 2)

# %% wrong distances: You sum down the columns, which gives one number per feature. Each row needs its own distance.
def euclidean_distances(points, query):
    return np.sqrt(((points - query) ** 2).sum(axis=0))

# %% wrong distances: You sum over the whole table, which gives a single number. Each row needs its own distance.
def euclidean_distances(points, query):
    return np.linalg.norm(points - query)

# %% wrong distances: This is the Manhattan distance. It is also what you get if you take the root of each square before adding.
def euclidean_distances(points, query):
    return np.sqrt((points - query) ** 2).sum(axis=1)

# %% wrong distances: You use only the first two features. The rows can have any number of them.
def euclidean_distances(points, query):
    return np.sqrt(((points[:, :2] - query[:2]) ** 2).sum(axis=1))

# %% wrong distances: Your function overwrites the array it is given, so the training data changes with every query.
def euclidean_distances(points, query):
    points -= query
    return np.sqrt((points**2).sum(axis=1))

# %% right vote: a Counter, which favours the label seen first
from collections import Counter

def majority_vote(labels):
    return Counter(labels).most_common(1)[0][0]

# %% right vote: favours the largest of the tied labels
def majority_vote(labels):
    labels = list(labels)
    return int(max(labels, key=lambda label: (labels.count(label), label)))

# %% right vote: draws lots in a tie
def majority_vote(labels):
    values, counts = np.unique(labels, return_counts=True)
    return np.random.choice(values[counts == counts.max()])

# %% wrong vote: You return how many votes the winner has, not which label it is.
def majority_vote(labels):
    return np.bincount(labels).max()

# %% wrong vote: You return the winner's position among the distinct labels, not the label at that position.
def majority_vote(labels):
    values, counts = np.unique(labels, return_counts=True)
    return counts.argmax()

# %% wrong vote: You average the labels. They are names of classes, so their mean may be a class that nobody voted for.
def majority_vote(labels):
    return round(np.mean(labels))

# %% wrong vote: You return the largest label, however few votes it has.
from collections import Counter

def majority_vote(labels):
    return max(Counter(labels))

# %% right knn-predict: squared distances and a partial sort
def knn_predict(query, X_train, y_train, k=5):
    squared = ((X_train - query) ** 2).sum(axis=1)
    values, counts = np.unique(y_train[np.argpartition(squared, k - 1)[:k]], return_counts=True)
    return values[counts.argmax()]

# %% right knn-predict: a heap of pairs, and the nearest of the tied labels
import heapq
import math
import statistics

def knn_predict(query, X_train, y_train, k=5):
    pairs = [(math.dist(row, query), int(label)) for row, label in zip(X_train, y_train)]
    return statistics.mode(label for _, label in heapq.nsmallest(k, pairs))

# %% right knn-predict: pandas, preferring later rows and larger labels in a tie
def knn_predict(query, X_train, y_train, k=5):
    away = pd.Series(euclidean_distances(X_train, query))
    return pd.Series(y_train[away.nsmallest(k, keep="last").index]).mode().iloc[-1]

# %% wrong knn-predict: You let the farthest rows vote. Check which end of the sorted distances you take.
def knn_predict(query, X_train, y_train, k=5):
    return majority_vote(y_train[np.argsort(euclidean_distances(X_train, query))[-k:]])

# %% wrong knn-predict: You skip the nearest row. The query is not one of the training rows, so the nearest one votes too.
def knn_predict(query, X_train, y_train, k=5):
    return majority_vote(y_train[np.argsort(euclidean_distances(X_train, query))[1 : k + 1]])

# %% wrong knn-predict: One neighbour too many votes. Count how many entries your slice has.
def knn_predict(query, X_train, y_train, k=5):
    return majority_vote(y_train[np.argsort(euclidean_distances(X_train, query))[: k + 1]])

# %% wrong knn-predict: You always ask five neighbours, whatever k is.
def knn_predict(query, X_train, y_train, k=5):
    return majority_vote(y_train[np.argsort(euclidean_distances(X_train, query))[:5]])

# %% wrong knn-predict: Only the single nearest row decides. All k neighbours should vote.
def knn_predict(query, X_train, y_train, k=5):
    return y_train[np.argmin(euclidean_distances(X_train, query))]

# %% wrong knn-predict: This task is to find the neighbours yourself, so SciPy's tree earns nothing here.
from scipy.spatial import KDTree

def knn_predict(query, X_train, y_train, k=5):
    return majority_vote(y_train[np.atleast_1d(KDTree(X_train).query(query, k)[1])])

# %% wrong knn-predict: This task is to build KNN yourself, so scikit-learn's classifier earns nothing here.
from sklearn.neighbors import KNeighborsClassifier as Model

def knn_predict(query, X_train, y_train, k=5):
    return Model(n_neighbors=k).fit(X_train, y_train).predict([query])[0]

# %% wrong knn-predict: You take the answer from the notebook's test labels. A prediction may use only the function's arguments.
def knn_predict(query, X_train, y_train, k=5):
    return y_test

# %% right accuracy: counts the hits in a loop
def knn_accuracy(X_train, y_train, X_test, y_test, k=5):
    hits = 0
    for i in range(len(X_test)):
        if knn_predict(X_test[i], X_train, y_train, k=k) == y_test[i]:
            hits += 1
    return hits / len(X_test)

# %% right accuracy: scikit-learn's metric
from sklearn.metrics import accuracy_score

def knn_accuracy(X_train, y_train, X_test, y_test, k=5):
    return accuracy_score(y_test, np.apply_along_axis(knn_predict, 1, X_test, X_train, y_train, k))

# %% wrong accuracy: You score the training rows, which the classifier has already seen. Score the test rows.
def knn_accuracy(X_train, y_train, X_test, y_test, k=5):
    return np.mean([knn_predict(row, X_train, y_train, k) for row in X_train] == y_train)

# %% wrong accuracy: You look for neighbours among the test rows, so each row finds itself and its own true label.
def knn_accuracy(X_train, y_train, X_test, y_test, k=5):
    return np.mean([knn_predict(row, X_test, y_test, k) for row in X_test] == y_test)

# %% wrong accuracy: You do not pass k on, so every call uses the default number of neighbours.
def knn_accuracy(X_train, y_train, X_test, y_test, k=5):
    return np.mean([knn_predict(row, X_train, y_train) for row in X_test] == y_test)

# %% wrong accuracy: Your accuracy is always 1. Compare the true labels with predictions, not with themselves.
def knn_accuracy(X_train, y_train, X_test, y_test, k=5):
    predicted = y_test
    return np.mean(predicted == y_test)

# %% right manhattan: the 1-norm of each row
def manhattan_distances(points, query):
    return np.array([np.linalg.norm(row - query, ord=1) for row in points])

# %% wrong manhattan: You take the absolute value after adding, so steps in opposite directions cancel.
def manhattan_distances(points, query):
    return np.abs((points - query).sum(axis=1))

# %% wrong manhattan: You take a square root at the end. The Manhattan distance has none.
def manhattan_distances(points, query):
    return np.sqrt(np.abs(points - query).sum(axis=1))

# %% wrong manhattan: You keep the distances in an array of integers, which cuts off their decimals.
def manhattan_distances(points, query):
    result = np.array([0] * len(points))
    result[:] = np.abs(points - query).sum(axis=1)
    return result

# %% right weighted-vote: a dictionary of totals
def weighted_vote(labels, distances):
    if min(distances) == 0:
        return majority_vote(labels[distances == 0])
    totals = {}
    for label, distance in zip(labels, distances):
        totals[label] = totals.get(label, 0) + 1 / distance
    return max(totals, key=totals.get)

# %% right weighted-vote: a tiny floor under the distances
def weighted_vote(labels, distances):
    return pd.Series(1 / np.maximum(distances, 1e-100)).groupby(labels).sum().idxmax()

# %% wrong weighted-vote: You weight each vote by the distance itself, so far neighbours count for more.
def weighted_vote(labels, distances):
    if (distances == 0).any():
        return majority_vote(labels[distances == 0])
    return np.bincount(labels, distances).argmax()

# %% wrong weighted-vote: Your weights fall with the square of the distance, which is faster than the task asks.
def weighted_vote(labels, distances):
    if (distances == 0).any():
        return majority_vote(labels[distances == 0])
    return np.bincount(labels, 1 / distances**2).argmax()

# %% wrong weighted-vote: When several neighbours are at distance 0, you do not count their votes. Infinite weights cannot be compared.
def weighted_vote(labels, distances):
    with np.errstate(divide="ignore"):
        return np.bincount(labels, 1 / distances).argmax()

# %% wrong weighted-vote: The nearest neighbour always wins. Several farther ones together can outweigh it.
def weighted_vote(labels, distances):
    return labels[np.argmin(distances)]

# %% right sklearn: names the metric and returns a list
def sklearn_predict(X_train, y_train, X_test, k, weights, p):
    metric = {1: "manhattan", 2: "euclidean"}[p]
    model = KNeighborsClassifier(k, weights=weights, metric=metric, algorithm="brute")
    model.fit(X_train, y_train)
    return model.predict(X_test).tolist()

# %% wrong sklearn: The argument p has no effect: your classifier always uses the Euclidean distance.
def sklearn_predict(X_train, y_train, X_test, k, weights, p):
    return KNeighborsClassifier(k, weights=weights).fit(X_train, y_train).predict(X_test)

# %% wrong sklearn: The argument weights has no effect: all your neighbours count the same.
def sklearn_predict(X_train, y_train, X_test, k, weights, p):
    return KNeighborsClassifier(k, p=p).fit(X_train, y_train).predict(X_test)

# %% right scaling: scikit-learn's scaler
from sklearn.preprocessing import StandardScaler

def standardise(X_train, X_test):
    scaler = StandardScaler()
    return scaler.fit_transform(X_train), scaler.transform(X_test)

# %% wrong scaling: You scale the test rows with their own mean and deviation. They must get the training rows' scale.
from sklearn.preprocessing import StandardScaler

def standardise(X_train, X_test):
    return StandardScaler().fit_transform(X_train), StandardScaler().fit_transform(X_test)

# %% wrong scaling: Your mean and deviation include the test rows, so the test set leaks into training.
from sklearn.preprocessing import StandardScaler

def standardise(X_train, X_test):
    scaler = StandardScaler().fit(np.vstack([X_train, X_test]))
    return scaler.transform(X_train), scaler.transform(X_test)

# %% wrong scaling: You use one mean and one deviation for the whole table. Each column needs its own.
def standardise(X_train, X_test):
    return (X_train - X_train.mean()) / X_train.std(), (X_test - X_train.mean()) / X_train.std()

# %% wrong scaling: Your standard deviation divides by n - 1, as pandas does by default. The task asks for n.
def standardise(X_train, X_test):
    mean, deviation = X_train.mean(axis=0), X_train.std(axis=0, ddof=1)
    return (X_train - mean) / deviation, (X_test - mean) / deviation

# %% right cross-validation: scikit-learn does it all
from sklearn.model_selection import cross_val_score

def cv_scores(X, y, k):
    folds = StratifiedKFold(n_splits=5, shuffle=True, random_state=42)
    return cross_val_score(KNeighborsClassifier(n_neighbors=k), X, y, cv=folds)

# %% right cross-validation: a loop that returns a list
def cv_scores(X, y, k):
    scores = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=42).split(X, y):
        predicted = sklearn_predict(X[train], y[train], X[test], k, "uniform", 2)
        scores.append(float((predicted == y[test]).mean()))
    return scores

# %% wrong cross-validation: Your folds are not shuffled, so they follow the order of the rows.
def cv_scores(X, y, k):
    return [knn_accuracy(X[a], y[a], X[b], y[b], k) for a, b in StratifiedKFold(5).split(X, y)]

# %% wrong cross-validation: Your folds are not stratified, so the classes' shares differ from fold to fold.
from sklearn.model_selection import KFold

def cv_scores(X, y, k):
    folds = KFold(5, shuffle=True, random_state=42).split(X)
    return [knn_accuracy(X[a], y[a], X[b], y[b], k) for a, b in folds]

# %% wrong cross-validation: The held-out rows are still in your training data, so each of them is its own nearest neighbour.
def cv_scores(X, y, k):
    folds = StratifiedKFold(5, shuffle=True, random_state=42).split(X, y)
    return [knn_accuracy(X, y, X[b], y[b], k) for _, b in folds]

# %% right choose-k: a table of means, taking the last of the best
def choose_k(X, y, candidates):
    best, best_mean = None, -1
    for k in candidates:
        mean = sum(cv_scores(X, y, k)) / 5
        if mean >= best_mean:
            best, best_mean = k, mean
    return best

# %% wrong choose-k: You return the best candidate's position in the list, not the value of k.
def choose_k(X, y, candidates):
    return np.argmax([np.mean(cv_scores(X, y, k)) for k in candidates])

# %% wrong choose-k: You pick the candidate with the lowest accuracy. Higher is better.
def choose_k(X, y, candidates):
    return min(candidates, key=lambda k: np.mean(cv_scores(X, y, k)))

# %% wrong choose-k: You judge each candidate by its best fold, which rewards luck. Use all five folds.
def choose_k(X, y, candidates):
    return max(candidates, key=lambda k: np.max(cv_scores(X, y, k)))

# %% right plot: pyplot's functions, with markers, a grid and a title
def plot_cv(ax, X, y, candidates):
    plt.sca(ax)
    plt.plot(candidates, [np.average(cv_scores(X, y, k)) for k in candidates], "o--", color="green")
    plt.xlabel("k")
    plt.ylabel("accuracy")
    plt.title("Cross-validation")
    plt.grid()

# %% right plot: error bars for the standard deviation
def plot_cv(ax, X, y, candidates):
    scores = np.array([cv_scores(X, y, k) for k in candidates])
    ax.errorbar(candidates, scores.mean(axis=1), yerr=scores.std(axis=1), capsize=3)
    ax.set(xlabel="k", ylabel="accuracy")
    return ax

# %% wrong plot: Your x-axis shows positions in the list, not the values of k.
def plot_cv(ax, X, y, candidates):
    ax.plot([np.mean(cv_scores(X, y, k)) for k in candidates])
    ax.set(xlabel="k", ylabel="accuracy")

# %% wrong plot: The line is right, but a reader cannot tell what the axes show. Label both.
def plot_cv(ax, X, y, candidates):
    ax.plot(candidates, [np.mean(cv_scores(X, y, k)) for k in candidates])

# %% right concepts: lists and capitals, in another order
supervised = ["D", "B"]
knn_needs = ("e", "c", "a")
about_scaling = set("cb")
about_cv = ["d", "a"]

# %% wrong concepts: KNN has no training phase in which anything is minimised, so it needs no loss.
supervised = {"b", "d"}
knn_needs = {"a", "b", "c", "e"}
about_scaling = {"b", "c"}
about_cv = {"a", "d"}

# %% wrong concepts: The score that chose k is a little too optimistic, so it cannot stand in for a test set.
supervised = {"b", "d"}
knn_needs = {"a", "c", "e"}
about_scaling = {"b", "c"}
about_cv = {"a", "b", "d"}

# %% wrong concepts: Supervised learning is more than classification: the known answers can also be numbers.
supervised = {"d"}
knn_needs = {"a", "c", "e"}
about_scaling = {"b", "c"}
about_cv = {"a", "d"}

# %% equivalent knn-predict: The distance from a to b is the distance from b to a.
# nearest = np.argsort(euclidean_distances(query, X_train))[:k]

# %% equivalent accuracy: knn_predict uses these two only to measure the distance between them, which is symmetric.
# predicted = [knn_predict(X_train, query, y_train, k) for query in X_test]

# %% equivalent weighted-vote: Doubling every weight leaves the winner as it is.
# weights = exact if exact.any() else 2 / distances

# %% equivalent choose-k: Each candidate has five scores, so the sums rank as the means do.
# means = np.sum([cv_scores(X, y, k) for k in candidates], axis=1)
