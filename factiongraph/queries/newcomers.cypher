// Who came after the last run, or first wrote on or after a date?
// Topic: Who
// $since (date): null for those who came after the last run
// $limit (integer): rows at most
WITH date(/* $since */ null) AS since
MATCH (c:Citizen) WHERE since IS NOT NULL OR c.pagerank IS NULL
OPTIONAL MATCH (c)-[:WROTE]->(m)
WITH since, c, min(m.createdAt) AS first, count(m) AS messages WHERE since IS NULL OR date(first) >= since
RETURN c.id AS citizen, c.name AS name, first, messages, c.faction AS faction, c.factionConfidence AS confidence
ORDER BY messages DESC, citizen LIMIT /* $limit */ 50
