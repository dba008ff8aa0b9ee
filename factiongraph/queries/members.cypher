// Who is in a faction, the most active first?
// Topic: Who
// $faction (integer): one group's id; null for all
// $label (text): faction, cluster, community, or a saved one such as may_faction
// $skip (integer): rows to pass over
// $limit (integer): rows at most
WITH /* $label */ "faction" AS label, /* $faction */ null AS wanted
MATCH (c:Citizen) WHERE c[label] = coalesce(wanted, c[label])
WITH c, label ORDER BY c.messageCount DESC, c.pagerank DESC, c.id SKIP /* $skip */ 0 LIMIT /* $limit */ 50
RETURN c[label] AS faction, c.id AS citizen, c.name AS name, c.messageCount AS messages,
  c[label + "Confidence"] AS confidence, c[label + "Basis"] AS basis
