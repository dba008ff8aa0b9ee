// What does a random sample of a faction's messages say?
// The messages are put in order of author and cut into equal parts, and one is drawn from each.
// Topic: About what
// $faction (integer): the group's id
// $label (text): faction, cluster, community, or a saved one such as may_faction
// $seed (integer): the same seed gives the same sample
// $limit (integer): rows at most
WITH /* $label */ "faction" AS label, /* $faction */ 0 AS wanted
MATCH (c:Citizen) WHERE c[label] = wanted
WITH c ORDER BY c.id
CALL (c) { MATCH (c)-[:WROTE]->(m) RETURN m ORDER BY m.id }
WITH collect(m) AS messages, /* $limit */ 20 AS asked, /* $seed */ 0 AS seed
WITH *, size(messages) AS n, CASE WHEN asked < size(messages) THEN asked ELSE size(messages) END AS drawn
UNWIND range(0, drawn - 1) AS i
WITH messages, i * n / drawn AS start, (i + 1) * n / drawn AS stop,
  abs(43758.5453 * sin(12.9898 * (seed + 1) + 78.233 * i)) % 1 AS chance
WITH messages[start + toInteger(chance * (stop - start))] AS m
MATCH (c)-[:WROTE]->(m)-[:IN_THREAD]->(t)
RETURN m.id AS message, c.id AS citizen, c.name AS name, m.createdAt AS at, t.id AS thread, m.text AS text
