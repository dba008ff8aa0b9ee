// Who or what is written in the same words?
// It needs: factiongraph analyze --method text
// Topic: About what
MATCH (g:TextCluster)
OPTIONAL MATCH (m:Message {id: g.centralMessages[0]})
RETURN g.id AS textCluster, g.size AS size, g.of AS of, g.keywords[..8] AS keywords, left(m.text, 160) AS example
ORDER BY size DESC, textCluster
