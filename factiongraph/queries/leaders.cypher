// Who draws the most attention in each faction?
// By PageRank over replies, mentions and links.
// Topic: Who
// $faction (integer): one group's id; null for all
// $label (text): faction, cluster, community, or a saved one such as may_faction
// $limit (integer): rows at most, for each group
WITH /* $label */ "faction" AS label, /* $faction */ null AS wanted
MATCH (c:Citizen) WHERE c[label] = coalesce(wanted, c[label])
WITH c, label, coalesce(c.pagerank, 0) AS rank, c[label + "Centrality"] AS centrality
ORDER BY rank DESC, centrality DESC, c.id
WITH label, c[label] AS faction, collect(c)[../* $limit */ 5] AS best
ORDER BY faction
UNWIND best AS c
RETURN faction, c.id AS citizen, c.name AS name, c.pagerank AS pagerank, c[label + "Centrality"] AS centrality,
  c.messageCount AS messages
