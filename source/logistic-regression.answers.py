"""Known right and wrong answers to the logistic-regression assignment. All are model-written.

Each block is the full text of one answer cell. The sentence of a wrong answer is shown to
students whose values match it, so it gives away neither the solution nor a hidden input.
"""

# %% right prepare: stacks the columns and maps the origins
def prepare(cars):
    X = np.column_stack([cars.horsepower, cars.weight]).astype(float)
    return X, cars.origin.map({1: 1, 2: 0, 3: 0}).values

# %% wrong prepare: Your target is inverted: it is 1 for the cars that are not from the USA.
def prepare(cars):
    return cars[["horsepower", "weight"]].to_numpy(), (cars["origin"] != 1).to_numpy(int)

# %% wrong prepare: Your two feature columns are in the wrong order, so each coefficient would get the other's name.
def prepare(cars):
    return cars[["weight", "horsepower"]].to_numpy(), (cars["origin"] == 1).to_numpy(int)

# %% wrong prepare: The origin is among your features, so the model could simply read off the answer.
def prepare(cars):
    return cars[["horsepower", "weight", "origin"]].to_numpy(), (cars["origin"] == 1).to_numpy(int)

# %% right line: scikit-learn
from sklearn.linear_model import LinearRegression

def line_predict(X, y, X_new):
    return LinearRegression().fit(X, y).predict(X_new)

# %% right line: the normal equations on centred data
def line_predict(X, y, X_new):
    centred = X - X.mean(axis=0)
    slopes = np.linalg.inv(centred.T @ centred) @ centred.T @ y
    return y.mean() + (X_new - X.mean(axis=0)) @ slopes

# %% wrong line: Your line has no intercept, so it is forced through the origin.
def line_predict(X, y, X_new):
    return sm.OLS(y, X).fit().predict(X_new)

# %% wrong line: You clip the values to between 0 and 1, which hides the very flaw that this task is meant to show.
def line_predict(X, y, X_new):
    b = sm.OLS(y, sm.add_constant(X)).fit().params
    return np.clip(b[0] + X_new @ b[1:], 0, 1)

# %% right sigmoid: the safe form on each side
def sigmoid(z):
    small = np.exp(-abs(z))
    return np.where(z >= 0, 1 / (1 + small), small / (1 + small))

# %% right sigmoid: the hyperbolic tangent
def sigmoid(z):
    return 0.5 * (1 + np.tanh(z / 2))

# %% right sigmoid: clips z where it no longer matters
def sigmoid(z):
    return 1 / (1 + np.exp(-np.clip(z, -500, 500)))

# %% wrong sigmoid: Your values are right, but the exponential overflows for a z far from 0, and NumPy warns of it.
def sigmoid(z):
    return 1 / (1 + np.exp(-z))

# %% wrong sigmoid: For a large z you divide infinity by infinity, which gives nan. That form is safe only for negative z.
def sigmoid(z):
    return np.exp(z) / (1 + np.exp(z))

# %% wrong sigmoid: Your curve falls where it should rise. Check the sign in the exponent.
def sigmoid(z):
    return 1 / (1 + np.exp(np.clip(z, -500, 500)))

# %% wrong sigmoid: You treat a negative z like a positive one, so your result is never below 0.5.
def sigmoid(z):
    return 1 / (1 + np.exp(-np.abs(z)))

# %% wrong sigmoid: This task is to write the sigmoid yourself, so SciPy's function earns nothing here.
from scipy import special

def sigmoid(z):
    return special.expit(z)

# %% right odds: a difference of logarithms
def log_odds_of(p):
    return np.log(p) - np.log1p(-p)

def odds_of(p):
    return np.exp(log_odds_of(p))

# %% wrong odds: You use the logarithm to base 10. Only the natural logarithm undoes the sigmoid.
def odds_of(p):
    return p / (1 - p)

def log_odds_of(p):
    return np.log10(odds_of(p))

# %% wrong odds: These are the odds against the event. A likely event has odds above 1.
def odds_of(p):
    return (1 - p) / p

def log_odds_of(p):
    return np.log(odds_of(p))

# %% right probability: row by row
def predict_probability(X, coefficients):
    intercept, *slopes = coefficients
    return np.array([sigmoid(intercept + sum(b * x for b, x in zip(slopes, row))) for row in X])

# %% wrong probability: You leave out the intercept.
def predict_probability(X, coefficients):
    return sigmoid(X @ coefficients[1:])

# %% wrong probability: You take the last coefficient as the intercept. It is the first.
def predict_probability(X, coefficients):
    return sigmoid(X @ coefficients[:-1] + coefficients[-1])

# %% wrong probability: You return the log-odds z. They still have to be turned into probabilities.
def predict_probability(X, coefficients):
    return coefficients[0] + X @ coefficients[1:]

# %% right likelihood: SciPy's logarithm of the sigmoid, with signed labels
from scipy.special import log_expit

def log_likelihood(X, y, coefficients):
    z = np.c_[np.ones(len(X)), X].dot(coefficients)
    return float(log_expit((2 * y - 1) * z).sum())

# %% wrong likelihood: You return the mean over the samples. The log-likelihood is their sum.
def log_likelihood(X, y, coefficients):
    z = coefficients[0] + X @ coefficients[1:]
    return np.mean(y * z - np.logaddexp(0, z))

# %% wrong likelihood: Your sign is flipped: this is the loss. A log-likelihood is never positive.
def log_likelihood(X, y, coefficients):
    z = coefficients[0] + X @ coefficients[1:]
    return np.sum(np.logaddexp(0, z) - y * z)

# %% wrong likelihood: You take the logarithm of probabilities that have been rounded to 0 or 1. Work with z, as the second form does.
def log_likelihood(X, y, coefficients):
    p = predict_probability(X, coefficients)
    return np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))

# %% wrong likelihood: Clipping the probabilities avoids the warning, but a confident mistake then costs far too little.
def log_likelihood(X, y, coefficients):
    p = np.clip(predict_probability(X, coefficients), 1e-15, 1 - 1e-15)
    return np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))

# %% right fit: gradient ascent on standardised features
def fit_logistic(X, y):
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    A = np.c_[np.ones(len(X)), (X - mean) / deviation]
    b = np.zeros(A.shape[1])
    for _ in range(1500):
        b += 2 * A.T @ (y - 1 / (1 + np.exp(-A @ b))) / len(y)
    slopes = b[1:] / deviation
    return np.r_[b[0] - slopes @ mean, slopes]

# %% right fit: SciPy's optimiser on the log-likelihood
from scipy.optimize import minimize

def fit_logistic(X, y):
    scale = np.r_[1, X.std(axis=0)]
    best = minimize(lambda b: -log_likelihood(X, y, b / scale), np.zeros(len(scale)))
    return best.x / scale

# %% right fit: reweighted least squares until nothing changes, returning a list
def fit_logistic(X, y):
    A = np.hstack([np.ones((len(y), 1)), X])
    z = np.zeros(len(y))
    while True:
        p = sigmoid(z)
        root = np.sqrt(p * (1 - p))
        b = np.linalg.lstsq(A * root[:, None], z * root + (y - p) / root)[0]
        if np.allclose(A @ b, z):
            return list(b)
        z = A @ b

# %% wrong fit: You take a single step of Newton's method. It needs several rounds to reach the top.
def fit_logistic(X, y):
    A = np.c_[np.ones(len(X)), X]
    return np.linalg.solve(A.T @ A / 4, A.T @ (y - 0.5))

# %% wrong fit: This is the least-squares line. Logistic regression maximises the log-likelihood.
def fit_logistic(X, y):
    return np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)[0]

# %% wrong fit: Your coefficients belong to the standardised features. Convert them back to the features as they were given.
def fit_logistic(X, y):
    A = np.c_[np.ones(len(X)), (X - X.mean(axis=0)) / X.std(axis=0)]
    b = np.zeros(A.shape[1])
    for _ in range(10):
        p = sigmoid(A @ b)
        b += np.linalg.solve(A.T * (p * (1 - p)) @ A, A.T @ (y - p))
    return b

# %% wrong fit: Your model has no intercept, so it returns one coefficient too few. Step 1 is what brings it in.
def fit_logistic(X, y):
    b = np.zeros(X.shape[1])
    for _ in range(10):
        p = sigmoid(X @ b)
        b += np.linalg.solve(X.T * (p * (1 - p)) @ X, X.T @ (y - p))
    return b

# %% wrong fit: This task is to fit the model yourself, so statsmodels' fit earns nothing here.
def fit_logistic(X, y):
    return sm.Logit(y, sm.add_constant(X)).fit(disp=False).params

# %% right plot: the formula written out, with a line at one half
def plot_curve(ax, grid, coefficients):
    intercept, slope = coefficients
    ax.axhline(0.5, linestyle=":", color="grey")
    ax.plot(grid, sigmoid(intercept + slope * grid), linewidth=3)
    ax.set(xlabel="x", ylabel="p", ylim=(-0.05, 1.05))

# %% wrong plot: You draw the log-odds, which form a straight line. The plot should show the probabilities.
def plot_curve(ax, grid, coefficients):
    ax.plot(grid, coefficients[0] + coefficients[1] * grid)
    ax.set(xlabel="x", ylabel="p")

# %% wrong plot: The curve is right, but a reader cannot tell what the axes show. Label both.
def plot_curve(ax, grid, coefficients):
    ax.plot(grid, predict_probability(grid.reshape(-1, 1), coefficients))

# %% right statsmodels: a binomial generalised linear model
def fit_logit(X, y):
    return sm.GLM(y, np.insert(X, 0, 1, axis=1), family=sm.families.Binomial()).fit()

# %% right statsmodels: the formula interface
import statsmodels.formula.api as smf

def fit_logit(X, y):
    table = pd.DataFrame(X).add_prefix("x")
    return smf.logit("y ~ " + " + ".join(table), table.assign(y=y)).fit()

# %% wrong statsmodels: Your model has no intercept. statsmodels does not add one by itself.
def fit_logit(X, y):
    return sm.Logit(y, X).fit(disp=False)

# %% wrong statsmodels: You fit a linear regression by least squares, not a logistic one.
def fit_logit(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit()

# %% wrong statsmodels: Your intercept comes last. It should be the first of the coefficients.
def fit_logit(X, y):
    return sm.Logit(y, sm.add_constant(X, prepend=False)).fit(disp=False)

# %% right interpret: by way of the odds
import math

def odds_factor(coefficient, change):
    return math.exp(coefficient) ** change

def probability_after(p, coefficient, change):
    odds = odds_of(p) * odds_factor(coefficient, change)
    return odds / (1 + odds)

# %% wrong interpret: You multiply the probability by the factor. It is the odds that are multiplied, so your result can pass 1.
def odds_factor(coefficient, change):
    return np.exp(coefficient * change)

def probability_after(p, coefficient, change):
    return p * odds_factor(coefficient, change)

# %% wrong interpret: You read the coefficient as a change in probability. It is a change in the log-odds.
def odds_factor(coefficient, change):
    return np.exp(coefficient * change)

def probability_after(p, coefficient, change):
    return p + coefficient * change

# %% wrong interpret: You multiply the factor for one unit by the change. Each further unit multiplies the odds again, so the factors compound.
def odds_factor(coefficient, change):
    return np.exp(coefficient) * change

def probability_after(p, coefficient, change):
    return sigmoid(log_odds_of(p) + coefficient * change)

# %% right evaluate: scikit-learn's scores, and nested lists
from sklearn import metrics

def evaluate(y, probabilities):
    labels = [int(p > 0.5) for p in probabilities]
    return dict(
        auc=metrics.auc(*metrics.roc_curve(y, probabilities)[:2]),
        f1=metrics.f1_score(y, labels),
        specificity=metrics.recall_score(y, labels, pos_label=0),
        recall=metrics.recall_score(y, labels),
        precision=metrics.precision_score(y, labels),
        accuracy=metrics.accuracy_score(y, labels),
        matrix=metrics.confusion_matrix(y, labels).tolist(),
    )

# %% wrong evaluate: You compute the AUC from the labels, which leaves a single threshold. It needs the probabilities.
def evaluate(y, probabilities):
    tn, fp, fn, tp = confusion_matrix(y, probabilities > 0.5).ravel()
    return dict(
        matrix=[[tn, fp], [fn, tp]], accuracy=(tn + tp) / len(y), precision=tp / (tp + fp),
        recall=tp / (tp + fn), specificity=tn / (tn + fp), f1=2 * tp / (2 * tp + fp + fn),
        auc=roc_auc_score(y, probabilities > 0.5),
    )

# %% wrong evaluate: You give a probability of exactly 0.5 the class 1. Here class 1 has to be the more likely one.
def evaluate(y, probabilities):
    tn, fp, fn, tp = confusion_matrix(y, probabilities >= 0.5).ravel()
    return dict(
        matrix=[[tn, fp], [fn, tp]], accuracy=(tn + tp) / len(y), precision=tp / (tp + fp),
        recall=tp / (tp + fn), specificity=tn / (tn + fp), f1=2 * tp / (2 * tp + fp + fn),
        auc=roc_auc_score(y, probabilities),
    )

# %% wrong evaluate: False positives and false negatives have changed places. scikit-learn takes the truth first, and puts it in the rows.
def evaluate(y, probabilities):
    tn, fp, fn, tp = confusion_matrix(probabilities > 0.5, y).ravel()
    return dict(
        matrix=[[tn, fp], [fn, tp]], accuracy=(tn + tp) / len(y), precision=tp / (tp + fp),
        recall=tp / (tp + fn), specificity=tn / (tn + fp), f1=2 * tp / (2 * tp + fp + fn),
        auc=roc_auc_score(y, probabilities),
    )

# %% right held-out: statsmodels and scikit-learn's scores
def held_out_scores(X, y):
    A, A_test, t, t_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=42)
    p = sigmoid(sm.add_constant(A_test) @ np.asarray(fit_logit(A, t).params))
    return [np.mean(t_test == (p > 0.5)), roc_auc_score(t_test, p)]

# %% wrong held-out: You fit on all the rows, so the model has already seen the test rows and its score is too good.
def held_out_scores(X, y):
    _, A_test, _, t_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=42)
    scores = evaluate(t_test, predict_probability(A_test, fit_logistic(X, y)))
    return scores["accuracy"], scores["auc"]

# %% wrong held-out: You score the training rows. The point of the split is to score the others.
def held_out_scores(X, y):
    A, _, t, _ = train_test_split(X, y, test_size=0.3, stratify=y, random_state=42)
    scores = evaluate(t, predict_probability(A, fit_logistic(A, t)))
    return scores["accuracy"], scores["auc"]

# %% wrong held-out: Your split is not stratified, so the classes can have different shares in the two parts.
def held_out_scores(X, y):
    A, A_test, t, t_test = train_test_split(X, y, test_size=0.3, random_state=42)
    scores = evaluate(t_test, predict_probability(A_test, fit_logistic(A, t)))
    return scores["accuracy"], scores["auc"]

# %% right three-classes: another solver reaches the same optimum
def fit_multinomial(X, labels):
    model = LogisticRegression(solver="newton-cholesky", max_iter=5000)
    model.fit(X, labels)
    return model

# %% wrong three-classes: You fit one yes-or-no model per class. The task asks for the multinomial model.
from sklearn.multiclass import OneVsRestClassifier

def fit_multinomial(X, labels):
    return OneVsRestClassifier(LogisticRegression(max_iter=1000)).fit(X, labels)

# %% wrong three-classes: You scale the features, which changes how hard the penalty bites. The task keeps them as they are.
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def fit_multinomial(X, labels):
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X, labels)

# %% wrong three-classes: Your fit stops before it has converged. Take the warning seriously and allow more iterations.
def fit_multinomial(X, labels):
    return LogisticRegression().fit(X, labels)

# %% right concepts: lists and capitals, in another order
about_model = ["E", "D", "A"]
about_summary = set("dca")

# %% wrong concepts: Doubling the coefficients doubles the log-odds. Work out what that does to the odds.
about_model = {"a", "b", "d", "e"}
about_summary = {"a", "c", "d"}

# %% wrong concepts: You read the sign of a coefficient without its p-value. A large p-value means that the sign could be chance.
about_model = {"a", "d", "e"}
about_summary = {"a", "b", "c"}

# %% wrong concepts: A coefficient is per unit of its feature, and a pound is not comparable to a horsepower.
about_model = {"a", "d", "e"}
about_summary = {"a", "c", "d", "e"}

# %% equivalent fit: Newton's method has converged by then, so one more round changes nothing.
# for _ in range(11):

# %% equivalent fit: The first step puts a new array of floats in its place.
# b = np.zeros(design.shape[1], dtype=int)
