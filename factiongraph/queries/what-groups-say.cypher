// What does this group say to that one?
// It needs: factiongraph analyze --method stbm
// Topic: About what
// $from (integer): the stbmGroup that speaks; null for all
// $to (integer): the stbmGroup that is spoken to; null for all
// $least (number): the least share of their words that a topic has
MATCH (a:StbmGroup)-[says:SAYS_TO]->(b:StbmGroup), (t:StbmTopic)
WHERE a.id = coalesce(/* $from */ null, a.id) AND b.id = coalesce(/* $to */ null, b.id)
  AND says.mixture[t.id] >= /* $least */ 0.1
RETURN a.id AS group, b.id AS saysTo, says.ties AS ties, t.id AS topic, says.mixture[t.id] AS share,
  t.keywords[..8] AS keywords
ORDER BY group, saysTo, share DESC, topic
