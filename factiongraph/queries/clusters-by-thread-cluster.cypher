// In which clusters of threads does each cluster of citizens write?
// Ψ is the comments, over the product of the two clusters' sizes. As of the last analyze.
// Topic: About what
MATCH (citizens:Cluster)-[r:COMMENTS_IN]->(threads:Cluster)
RETURN citizens.id AS citizenCluster, threads.id AS threadCluster, r.comments AS comments, r.psi AS psi,
  threads.threadKeywords[..6] AS threadKeywords
ORDER BY citizenCluster, threadCluster
