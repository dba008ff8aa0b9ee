// How much do the most active citizens write?
// The Gini coefficient is 0 if all write as much, and near 1 if one writes everything.
// Topic: What is here
MATCH (c:Citizen)
WITH COUNT { (c)-[:WROTE]->() } AS written WHERE written > 0
WITH written ORDER BY written DESC
WITH collect(written) AS counts, sum(written) AS total WHERE total > 0
WITH counts, total, size(counts) AS n
WITH *, (n + 1 - 2.0 * reduce(sum = 0, i IN range(1, n) | sum + i * counts[i - 1]) / total) / n AS gini
UNWIND [1, 5, 10, 50] AS topPercent
WITH *, toInteger(ceil(n * topPercent / 100.0)) AS citizens
RETURN topPercent, citizens, round(1.0 * reduce(sum = 0, x IN counts[..citizens] | sum + x) / total, 4) AS shareOfMessages,
  round(gini, 4) AS gini
