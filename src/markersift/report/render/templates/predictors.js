"use strict";
// The predictors of markersift/model, for one patient. tests/test_browser.py holds them equal.

const sum = (values) => values.reduce((a, b) => a + b, 0);
const dot = (a, b) => sum(a.map((value, k) => value * b[k]));
const expit = (z) => 1 / (1 + Math.exp(-z));
const square = (size) => Array.from({ length: size }, () => Array(size).fill(0));

function decide(scores, threshold) {
  const top = Math.max(...scores);
  const powers = scores.map((score) => Math.exp(score - top));
  const risks = powers.map((power) => power / sum(powers));
  return { risks, called: threshold === null ? scores.indexOf(top) : Number(risks[1] > threshold) };
}

// Gauss-Jordan elimination on rows that end with their right-hand side.
function solve(rows) {
  rows.forEach((_, k) => {
    const sizes = rows.map((row, i) => (i < k ? -1 : Math.abs(row[k])));
    const pivot = sizes.indexOf(Math.max(...sizes));
    [rows[k], rows[pivot]] = [rows[pivot], rows[k]];
    rows.forEach((row, i) => {
      if (i !== k) rows[i] = row.map((value, j) => value - (rows[k][j] * row[k]) / rows[k][k]);
    });
  });
  return rows.map((row, k) => row.at(-1) / row[k]);
}

function vote(voters, x) {
  const size = 1 + Math.max(...voters.map((voter) => voter.positive));
  const [risks, votes, panels] = [square(size), square(size), square(size)];
  for (const { negative: i, positive: j, columns, coef, intercept, threshold } of voters) {
    const risk = expit(intercept + dot(coef, columns.map((column) => x[column])));
    panels[i][j] = panels[j][i] += 1;
    risks[j][i] += risk;
    risks[i][j] += 1 - risk;
    if (risk > threshold) votes[j][i] += 1;
    else votes[i][j] += 1;
  }
  const mean = (table) => table.map((row, i) => row.map((value, j) => value / (panels[i][j] || 1)));
  const r = mean(risks).map((row, i) =>
    row.map((value, j) => (i === j ? 0 : Math.min(Math.max(value, 1e-7), 1 - 1e-7))));
  const system = r.map((row, i) => [
    ...row.map((value, j) => (i === j ? sum(r.map((other) => other[i] ** 2)) : -value * r[j][i])), 1, 0]);
  const found = solve([...system, [...Array(size).fill(1), 0, 1]]).slice(0, size).map((p) => Math.max(p, 0));
  const coupled = found.map((p) => p / sum(found));
  const leaders = (scores) => scores.map((score) => score >= Math.max(...scores) - 1e-12);
  const first = leaders(mean(votes).map(sum));
  const second = leaders(mean(votes).map((row, i) => (first[i] ? dot(row, first) : -1)));
  return { risks: coupled, called: leaders(coupled.map((p, i) => (second[i] ? p : -1))).indexOf(true) };
}

function networkScores({ mean, scale, units, nets, shift }, x) {
  const inputs = [...x.map((value, k) => (value - mean[k]) * scale[k]), 1];
  const risks = shift.map(() => 0);
  for (const { target, weights, covariance } of nets) {
    const hidden = Array.from({ length: units }, (_, u) => Math.tanh(dot(inputs, weights.slice(u * inputs.length))));
    const activity = units ? [...hidden, 1] : inputs;
    const last = weights.slice(-activity.length);
    const slopes = [...hidden.flatMap((h, u) => inputs.map((v) => last[u] * (1 - h * h) * v)), ...activity];
    const variance = covariance && Math.max(dot(slopes, covariance.map((row) => dot(row, slopes))), 0);
    const output = dot(last, activity);
    risks[target] += expit(covariance ? output / Math.sqrt(1 + (Math.PI * variance) / 8) : 4 * (output - 0.5));
  }
  if (risks.length === 2) risks[0] = nets.length - risks[1];
  return risks.map((risk) => Math.log(Math.max(risk, 1e-12)));
}

function treeScores({ roots, column, cut, left, right, value, shift }, x) {
  const leaves = roots.map((node) => {
    while (left[node] !== node) node = x[column[node]] <= cut[node] ? left[node] : right[node];
    return value[node];
  });
  return shift.map((_, k) => sum(leaves.map((leaf) => leaf[k])));
}

const FUNCTIONS = { identity: (value) => value, ln: Math.log, cubed_excess: (value) => Math.max(value, 0) ** 3 };

function termValue({ factors }, x) {
  return factors.reduce((product, factor) => product * FUNCTIONS[factor.function](x[factor.column] - factor.origin), 1);
}

// The columns of a patient. A gap is its typical value, moved by how far the other columns are from theirs.
function encode(markers, values) {
  const columns = (marker, value) => (marker.kind === "numeric"
    ? [value ?? marker.fill]
    : marker.levels.slice(1).map((_, k) => Number(value === k + 1)));
  const typical = markers.flatMap((marker) => columns(marker, null));
  const distances = markers.flatMap((marker, j) => columns(marker, values[j])).map((value, k) => value - typical[k]);
  return markers.flatMap((marker, j) => (values[j] === null && marker.slopes?.length
    ? [marker.fill + dot(marker.slopes, distances)]
    : columns(marker, values[j])));
}

const AS_COLUMN = { titre: Math.log2, ratio: Math.log };

// A point score's total. A gap counts as the typical value, and a value at a cut is above it.
function totalPoints(items, markers, values) {
  return sum(items.map(({ scale, logged, cuts, points }, j) => {
    if (scale === "category") return points[values[j] ?? 0];
    const limits = cuts.map((cut) => AS_COLUMN[scale]?.(cut) ?? cut).map((cut) => (logged ? Math.log2(1 + cut) : cut));
    return points[limits.filter((limit) => (values[j] ?? markers[j].fill) >= limit - 1e-11 * Math.abs(limit)).length];
  }));
}

// `values` has a number or a level's index for each marker, or null where it is missing.
function predict({ markers, predictor, link }, values) {
  if (predictor.kind === "points") {
    const points = totalPoints(predictor.items, markers, values);
    if (link) return { points, score: link.slope * points + link.shift[0] };
    return { points, ...decide([predictor.shift[0], predictor.slope * points + predictor.shift[1]], predictor.threshold) };
  }
  const x = encode(markers, values);
  if (predictor.kind === "pairwise-vote") return vote(predictor.voters, x);
  if (predictor.kind === "logistic" || link) {
    const terms = [...x, ...(predictor.terms ?? []).map((term) => termValue(term, x))];
    const scores = predictor.coef.map((coef, k) => predictor.intercept[k] + dot(coef, terms));
    if (link) return { score: link.slope * scores[0] + link.shift[0] };
    return decide(scores.length === 1 ? [0, scores[0]] : scores, predictor.threshold);
  }
  const raw = (predictor.kind === "trees" ? treeScores : networkScores)(predictor, x);
  return decide(raw.map((score, k) => predictor.slope * score + predictor.shift[k]), predictor.threshold);
}
