// Which threads are most typical of each cluster of threads?
// Among the more central half of a cluster, the longest come first.
// Topic: About what
// $limit (integer): rows at most, for each cluster
MATCH (t:Thread) WHERE t.clusterCentrality IS NOT NULL
WITH t.cluster AS cluster, percentileDisc(t.clusterCentrality, 0.5) AS middle, collect(t) AS threads
UNWIND threads AS t
WITH cluster, t WHERE t.clusterCentrality >= middle
WITH cluster, t, COUNT { (t)<-[:IN_THREAD]-() } AS messages ORDER BY messages DESC, t.id
WITH cluster, collect([t, messages])[../* $limit */ 3] AS best ORDER BY cluster
UNWIND best AS row
WITH cluster, row[0] AS t, row[1] AS messages
RETURN cluster, t.id AS thread, [(t)-[:ON_WALL]->(w) | w.name][0] AS wall, messages,
  coalesce(t.title, left(COLLECT { MATCH (t)<-[:IN_THREAD]-(p:Post) RETURN p.text LIMIT 1 }[0], 120)) AS title
