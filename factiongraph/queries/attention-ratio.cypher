// How far do citizens keep to their favourite wall?
// The attention ratio is the share of their comments that is there. As of the last analyze.
// Topic: What is here
// $least (integer): only those with so many messages
// $limit (integer): rows at most
MATCH (c:Citizen) WHERE c.attentionRatio IS NOT NULL AND c.messageCount >= /* $least */ 2
RETURN c.favouriteWall AS wall, count(*) AS citizens, round(avg(c.attentionRatio), 4) AS meanRatio,
  round(avg(CASE c.attentionRatio WHEN 1 THEN 1.0 ELSE 0.0 END), 4) AS onlyThere
ORDER BY citizens DESC, wall LIMIT /* $limit */ 30
