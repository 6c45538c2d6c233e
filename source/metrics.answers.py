"""Known right and wrong answers to the metrics assignment. All are model-written.

Each block is the full text of one answer cell. The sentence of a wrong answer is shown to
students whose values match it, so it gives away neither the solution nor a hidden input.
"""

# %% right counts: one pass with a dictionary
def binary_counts(y_true, y_pred, positive):
    counts = {(False, False): 0, (False, True): 0, (True, False): 0, (True, True): 0}
    for real, called in zip(y_true, y_pred):
        counts[real == positive, called == positive] += 1
    return list(counts.values())

# %% right counts: encodes each outcome as a number
def binary_counts(y_true, y_pred, positive):
    return np.bincount(2 * (y_true == positive) + (y_pred == positive), minlength=4)

# %% wrong counts: False positives and false negatives are swapped. A false positive is a negative sample that was called positive.
def binary_counts(y_true, y_pred, positive):
    return np.bincount(2 * (y_pred == positive) + (y_true == positive), minlength=4)

# %% wrong counts: You return the true positives first and the true negatives last. Check the order in the task.
def binary_counts(y_true, y_pred, positive):
    tn, fp, fn, tp = np.bincount(2 * (y_true == positive) + (y_pred == positive), minlength=4)
    return tp, fp, fn, tn

# %% wrong counts: You always treat the label 1 as positive. The argument says which label is.
def binary_counts(y_true, y_pred, positive):
    return np.bincount(2 * (y_true == 1) + (y_pred == 1), minlength=4)

# %% wrong counts: You count a true negative only when the prediction is exactly right. Mixing up two negative labels counts too.
def binary_counts(y_true, y_pred, positive):
    tn, fp, fn, tp = np.bincount(2 * (y_true == positive) + (y_pred == positive), minlength=4)
    return np.sum((y_true == y_pred) & (y_true != positive)), fp, fn, tp

# %% right confusion: fills a table of floats in a loop
def confusion(y_true, y_pred, labels):
    matrix = np.zeros((len(labels), len(labels)))
    for real, called in zip(y_true, y_pred):
        matrix[labels.index(real), labels.index(called)] += 1
    return matrix

# %% right confusion: pandas' crosstab
def confusion(y_true, y_pred, labels):
    table = pd.crosstab(y_true, y_pred)
    return table.reindex(index=labels, columns=labels, fill_value=0).to_numpy()

# %% right confusion: a product of one-hot matrices
def confusion(y_true, y_pred, labels):
    return (y_true[:, None] == labels).T.astype(int) @ (y_pred[:, None] == labels)

# %% wrong confusion: Your rows are the predictions. In this course the rows are the truth.
def confusion(y_true, y_pred, labels):
    return np.array([[np.sum((y_pred == a) & (y_true == b)) for b in labels] for a in labels])

# %% wrong confusion: You sort the classes. The rows and columns must follow the order of the list you are given.
def confusion(y_true, y_pred, labels):
    order = sorted(labels)
    return np.array([[np.sum((y_true == a) & (y_pred == b)) for b in order] for a in order])

# %% wrong confusion: Classes that do not occur are missing from your matrix. Each label needs a row and a column, even of zeros.
def confusion(y_true, y_pred, labels):
    rows, columns = [a for a in labels if a in y_true], [b for b in labels if b in y_pred]
    return np.array([[np.sum((y_true == a) & (y_pred == b)) for b in columns] for a in rows])

# %% wrong confusion: This assignment is about computing the measures yourself, so scikit-learn's function earns nothing.
from sklearn import metrics

def confusion(y_true, y_pred, labels):
    return metrics.confusion_matrix(y_true, y_pred, labels=labels)

# %% right accuracy: plain sums
def accuracy_of(matrix):
    return sum(matrix[i][i] for i in range(len(matrix))) / sum(map(sum, matrix))

# %% wrong accuracy: You count the correct predictions of the first two classes only. The matrix can be larger.
def accuracy_of(matrix):
    return (matrix[0, 0] + matrix[1, 1]) / matrix.sum()

# %% wrong accuracy: You average the classes' recalls, which is the balanced accuracy. In plain accuracy each sample counts the same.
def accuracy_of(matrix):
    return np.mean(np.diag(matrix) / matrix.sum(axis=1))

# %% wrong accuracy: You return a percentage. Rates are fractions between 0 and 1 here.
def accuracy_of(matrix):
    return 100 * np.trace(matrix) / matrix.sum()

# %% right precision-recall: a shared safe division
def ratio(part, whole):
    if whole == 0:
        return 0
    return part / whole

def precision_of(tn, fp, fn, tp):
    return ratio(tp, tp + fp)

def recall_of(tn, fp, fn, tp):
    return ratio(tp, tp + fn)

# %% right precision-recall: keeps the denominator at 1 or more
precision_of = lambda tn, fp, fn, tp: tp / max(tp + fp, 1)  # noqa: E731
recall_of = lambda tn, fp, fn, tp: tp / max(tp + fn, 1)  # noqa: E731

# %% wrong precision-recall: Precision and recall are swapped. Precision starts from the alarms, recall from the real cases.
def precision_of(tn, fp, fn, tp):
    return tp / max(tp + fn, 1)

def recall_of(tn, fp, fn, tp):
    return tp / max(tp + fp, 1)

# %% wrong precision-recall: Your precision divides by TP + FN, which is recall.
def precision_of(tn, fp, fn, tp):
    return tp / max(tp + fn, 1)

def recall_of(tn, fp, fn, tp):
    return tp / max(tp + fn, 1)

# %% wrong precision-recall: You catch ZeroDivisionError, but NumPy integers do not raise it: they give nan. Look at the denominator first.
def precision_of(tn, fp, fn, tp):
    try:
        return tp / (tp + fp)
    except ZeroDivisionError:
        return 0.0

def recall_of(tn, fp, fn, tp):
    try:
        return tp / (tp + fn)
    except ZeroDivisionError:
        return 0.0

# %% wrong precision-recall: You round to two decimals. Round only when you print, or the error carries into later results.
def precision_of(tn, fp, fn, tp):
    return round(tp / max(tp + fp, 1), 2)

def recall_of(tn, fp, fn, tp):
    return round(tp / max(tp + fn, 1), 2)

# %% right specificity: one minus the false positive rate
def specificity_of(tn, fp, fn, tp):
    negatives = tn + fp
    return 1 - fp / negatives if negatives > 0 else 0

# %% wrong specificity: This is the false positive rate. Specificity is about the negatives that were left alone.
def specificity_of(tn, fp, fn, tp):
    return fp / max(tn + fp, 1)

# %% wrong specificity: You divide by the predicted negatives. Specificity starts from the samples that truly are negative.
def specificity_of(tn, fp, fn, tp):
    return tn / max(tn + fn, 1)

# %% wrong specificity: Without any negative samples you return 1. This assignment's rule for an empty denominator is 0.
def specificity_of(tn, fp, fn, tp):
    return 1 - fp / max(tn + fp, 1)

# %% right f1: from precision and recall
def f1_of(tn, fp, fn, tp):
    p, r = precision_of(tn, fp, fn, tp), recall_of(tn, fp, fn, tp)
    return 0.0 if p + r == 0 else 2 * p * r / (p + r)

# %% right f1: the standard library's harmonic mean
from statistics import harmonic_mean

def f1_of(*counts):
    return harmonic_mean([float(precision_of(*counts)), float(recall_of(*counts))])

# %% wrong f1: This is the ordinary mean of precision and recall. F1 is the harmonic mean, which punishes a low value more.
def f1_of(tn, fp, fn, tp):
    return (precision_of(tn, fp, fn, tp) + recall_of(tn, fp, fn, tp)) / 2

# %% wrong f1: Your F1 is half of what it should be. A perfect classifier must score 1.
def f1_of(tn, fp, fn, tp):
    p, r = precision_of(tn, fp, fn, tp), recall_of(tn, fp, fn, tp)
    return p * r / (p + r) if p + r else 0.0

# %% right positive-class: masks, returning an array
def class_scores(y_true, y_pred, positive):
    real, called = (y_true == positive).sum(), (y_pred == positive).sum()
    hits = (y_pred[y_true == positive] == positive).sum()
    return hits / np.maximum([called, real, (real + called) / 2], 0.5)

# %% wrong positive-class: Your precision and recall come out swapped. Check the order of truth and prediction, and of what you return.
def class_scores(y_true, y_pred, positive):
    counts = binary_counts(y_pred, y_true, positive)
    return precision_of(*counts), recall_of(*counts), f1_of(*counts)

# %% wrong positive-class: You score the other side: true positives and true negatives have changed places.
def class_scores(y_true, y_pred, positive):
    counts = binary_counts(y_true, y_pred, positive)[::-1]
    return precision_of(*counts), recall_of(*counts), f1_of(*counts)

# %% right averages: from the matrix, with the accuracy as the micro average
def average_scores(y_true, y_pred, labels, average):
    matrix = confusion(y_true, y_pred, labels)
    if average == "micro":
        return [accuracy_of(matrix)] * 3
    hits, support, called = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    table = hits / np.maximum([called, support, (called + support) / 2], 0.5)
    shares = support / support.sum() if average == "weighted" else np.full(len(labels), 1 / len(labels))
    return table @ shares

# %% wrong averages: You compute F1 from the averaged precision and recall. Average the classes' own F1 scores.
def average_scores(y_true, y_pred, labels, average):
    if average == "micro":
        return [np.mean(y_true == y_pred)] * 3
    weights = [np.sum(y_true == c) if average == "weighted" else 1 for c in labels]
    p, r, _ = np.average([class_scores(y_true, y_pred, c) for c in labels], 0, weights)
    return p, r, 2 * p * r / (p + r)

# %% wrong averages: You weight each class by how often it is predicted. Support is how often it truly occurs.
def average_scores(y_true, y_pred, labels, average):
    if average == "micro":
        return [np.mean(y_true == y_pred)] * 3
    weights = [np.sum(y_pred == c) if average == "weighted" else 1 for c in labels]
    return np.average([class_scores(y_true, y_pred, c) for c in labels], 0, weights)

# %% wrong averages: Your macro average is weighted by support. In a macro average each class counts the same.
def average_scores(y_true, y_pred, labels, average):
    if average == "micro":
        return [np.mean(y_true == y_pred)] * 3
    weights = [np.sum(y_true == c) for c in labels]
    return np.average([class_scores(y_true, y_pred, c) for c in labels], 0, weights)

# %% wrong averages: You leave out classes without support. Every class in the list takes part in the macro average.
def average_scores(y_true, y_pred, labels, average):
    if average == "micro":
        return [np.mean(y_true == y_pred)] * 3
    present, support = np.unique(y_true, return_counts=True)
    table = [class_scores(y_true, y_pred, c) for c in present]
    return np.average(table, 0, support if average == "weighted" else None)

# %% right threshold: reshapes the four counts
def matrix_at(y_true, scores, threshold):
    predicted = np.array([0 if score < threshold else 1 for score in scores])
    return np.reshape(binary_counts(y_true, predicted, 1), (2, 2))

# %% wrong threshold: A score exactly at the threshold is negative in your version. The task makes it positive.
def matrix_at(y_true, scores, threshold):
    return confusion(y_true, (scores > threshold).astype(int), [0, 1])

# %% wrong threshold: You call the low scores positive. A higher score means more likely positive.
def matrix_at(y_true, scores, threshold):
    return confusion(y_true, (scores < threshold).astype(int), [0, 1])

# %% wrong threshold: You always cut at 0.5, whatever threshold you are given.
def matrix_at(y_true, scores, threshold):
    return confusion(y_true, (scores >= 0.5).astype(int), [0, 1])

# %% right roc: one sort and running totals
def roc_points(y_true, scores):
    order = np.argsort(-scores)
    last_of_its_score = np.append(np.diff(scores[order]) != 0, True)
    tp = np.cumsum(y_true[order])[last_of_its_score]
    fp = np.cumsum(1 - y_true[order])[last_of_its_score]
    return np.r_[0, fp / fp[-1]], np.r_[0, tp / tp[-1]]

# %% right roc: the earlier functions, returning lists
def roc_points(y_true, scores):
    fpr, tpr = [0], [0]
    for threshold in sorted(set(scores), reverse=True):
        (tn, fp), (fn, tp) = matrix_at(y_true, scores, threshold)
        fpr.append(1 - specificity_of(tn, fp, fn, tp))
        tpr.append(recall_of(tn, fp, fn, tp))
    return fpr, tpr

# %% wrong roc: You add a point for every sample. No threshold can separate equal scores, so they make a single step.
def roc_points(y_true, scores):
    truth = y_true[np.argsort(-scores, kind="stable")]
    return np.r_[0, np.cumsum(1 - truth) / np.sum(1 - truth)], np.r_[0, np.cumsum(truth) / truth.sum()]

# %% wrong roc: Your curve lacks its first point, where the threshold lies above all scores.
def roc_points(y_true, scores):
    called = scores >= np.unique(scores)[::-1, None]
    return called[:, y_true == 0].mean(axis=1), called[:, y_true == 1].mean(axis=1)

# %% wrong roc: Your first array is the specificity. The curve needs the false positive rate, which starts at 0.
def roc_points(y_true, scores):
    called = scores >= np.r_[np.inf, np.unique(scores)[::-1]][:, None]
    return 1 - called[:, y_true == 0].mean(axis=1), called[:, y_true == 1].mean(axis=1)

# %% wrong roc: After the first point you go through the thresholds from low to high, so the curve jumps to its end and runs back.
def roc_points(y_true, scores):
    called = scores >= np.r_[np.inf, np.unique(scores)][:, None]
    return called[:, y_true == 0].mean(axis=1), called[:, y_true == 1].mean(axis=1)

# %% right auc: compares all pairs
def auc_of(y_true, scores):
    gaps = np.subtract.outer(scores[y_true == 1], scores[y_true == 0])
    return (gaps > 0).mean() + (gaps == 0).mean() / 2

# %% right auc: the rank sum
def auc_of(y_true, scores):
    positives, negatives = y_true.sum(), (1 - y_true).sum()
    ranks = pd.Series(scores).rank()[y_true == 1].sum()
    return (ranks - positives * (positives + 1) / 2) / (positives * negatives)

# %% wrong auc: You give tied scores no credit. A tie counts as half, which is the sloping part of a trapezoid.
def auc_of(y_true, scores):
    return (np.subtract.outer(scores[y_true == 1], scores[y_true == 0]) > 0).mean()

# %% wrong auc: You give tied scores full credit. A tie counts as half, which is the sloping part of a trapezoid.
def auc_of(y_true, scores):
    fpr, tpr = roc_points(y_true, scores)
    return np.sum(np.diff(fpr) * tpr[1:])

# %% wrong auc: You turn the scores into labels first, which leaves a single threshold. The AUC looks at all of them.
def auc_of(y_true, scores):
    fpr, tpr = roc_points(y_true, (scores >= 0.5).astype(float))
    return np.trapezoid(tpr, fpr)

# %% wrong auc: You get the area above the curve. Check which rate is x and which is y.
def auc_of(y_true, scores):
    fpr, tpr = roc_points(y_true, scores)
    return np.trapezoid(fpr, tpr)

# %% right plot: with the diagonal first, shading and a legend
def plot_roc(ax, y_true, scores):
    fpr, tpr = roc_points(y_true, scores)
    ax.plot([0, 1], [0, 1], "k:", label="chance")
    ax.plot(fpr, tpr, marker=".", label="model")
    ax.fill_between(fpr, tpr, alpha=0.2)
    ax.set(xlabel="FPR", ylabel="TPR", aspect="equal")
    ax.legend()

# %% wrong plot: Your axes are swapped. The false positive rate runs along the x-axis.
def plot_roc(ax, y_true, scores):
    fpr, tpr = roc_points(y_true, scores)
    ax.plot(tpr, fpr)
    ax.set(xlabel="FPR", ylabel="TPR")

# %% wrong plot: The curve is right, but a reader cannot tell what the axes show. Label both.
def plot_roc(ax, y_true, scores):
    ax.plot(*roc_points(y_true, scores))

# %% wrong plot: You draw steps. Where both classes share a score, the curve runs along a slope.
def plot_roc(ax, y_true, scores):
    ax.step(*roc_points(y_true, scores), where="post")
    ax.set(xlabel="FPR", ylabel="TPR")

# %% right report: calculated from the table
least_trusted = "Dog"
foxes_missed = round(20 * (1 - 0.55))
called_dog = np.round(0.95 * 60 / 0.76)

# %% wrong report: You picked the class with the lowest recall. How far a prediction can be trusted is a question of precision.
least_trusted = "fox"
foxes_missed = 9
called_dog = 75

# %% wrong report: That is the number of foxes that were found. The question asks for the others.
least_trusted = "dog"
foxes_missed = 11
called_dog = 75

# %% wrong report: That is the number of dogs that were found. Other animals were called a dog too.
least_trusted = "dog"
foxes_missed = 9
called_dog = 57

# %% right concepts: lists and capitals, in another order
about_errors = ["D", "B"]
about_thresholds = set("eca")
about_averages = ("c", "d")

# %% wrong concepts: The two types of error are mixed up. A type I error is a false alarm.
about_errors = {"a", "b", "d"}
about_thresholds = {"a", "c", "e"}
about_averages = {"c", "d"}

# %% wrong concepts: The AUC is computed over all thresholds, so it does not depend on the one you pick.
about_errors = {"b", "d"}
about_thresholds = {"a", "c"}
about_averages = {"c", "d"}

# %% wrong concepts: The macro F1 is the mean of the classes' F1 scores, which is not the F1 of the two means.
about_errors = {"b", "d"}
about_thresholds = {"a", "c", "e"}
about_averages = {"b", "c", "d"}

# %% equivalent averages: Dividing all four counts by the number of classes changes no rate.
# table = [np.mean(table, axis=0)]
