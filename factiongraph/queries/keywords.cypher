// Which words and names set each group apart?
// Topic: About what
// $limit (integer): words at most, for each group
MATCH (:Run)<-[:FOUND_BY]-(g) WHERE g.size > 0
RETURN toLower(left(labels(g)[0], 1)) + substring(labels(g)[0], 1) AS kind, g.id AS id, g.size AS size, g.keywords[../* $limit */ 12] AS keywords, g.names AS names
ORDER BY CASE kind WHEN "faction" THEN 0 ELSE 1 END, kind, size DESC, id
