// How often does each faction use a word or phrase, and how?
// It counts the best 20,000 hits.
// Topic: About what
// $text (text): words, matched as one phrase and in any case
// $label (text): faction, cluster, community, or a saved one such as may_faction
// $limit (integer): rows at most, for each group
WITH '"' + replace(replace(/* $text */ "", '\\', ' '), '"', ' ') + '"' AS phrase
CALL db.index.fulltext.queryNodes("messageText", phrase, {limit: 20000}) YIELD node AS m
OPTIONAL MATCH (c)-[:WROTE]->(m)
WITH c[/* $label */ "faction"] AS faction, count(*) AS hits, count(DISTINCT c) AS authors,
  collect([c, m])[../* $limit */ 5] AS best
UNWIND best AS found
WITH faction, hits, authors, found[0] AS c, found[1] AS m
MATCH (m)-[:IN_THREAD]->(t)
RETURN faction, hits, authors, c.id AS citizen, c.name AS name, t.id AS thread, m.text AS text
ORDER BY faction
