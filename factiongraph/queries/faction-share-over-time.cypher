// What share of the messages does each faction write, over time?
// Topic: Conflict
// $unit (text): day, week, month or year
// $label (text): faction, cluster, community, or a saved one such as may_faction
MATCH (c:Citizen)
WITH c, c[/* $label */ "faction"] AS faction WHERE faction IS NOT NULL
MATCH (c)-[:WROTE]->(m)
WITH faction, date(m.createdAt) AS day, count(*) AS written WHERE day IS NOT NULL
WITH date.truncate(/* $unit */ "month", day) AS period, faction, sum(written) AS messages
WITH period, sum(messages) AS total, collect([faction, messages]) AS parts
UNWIND parts AS part
RETURN period, part[0] AS faction, part[1] AS messages, round(1.0 * part[1] / total, 4) AS share
ORDER BY period, faction
