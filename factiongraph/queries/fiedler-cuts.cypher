// Where is the network thinnest, and how thin?
// It needs: factiongraph analyze --method fiedler
// Topic: Who
MATCH (cut:FiedlerCut)
RETURN cut.path AS part, cut.conductance AS conductance, cut.sizes[0] AS larger, cut.sizes[1] AS smaller,
  COLLECT { MATCH (s:FiedlerSide) WHERE s.path STARTS WITH cut.path + ".0" RETURN s.id ORDER BY s.id } AS largerSides,
  COLLECT { MATCH (s:FiedlerSide) WHERE s.path STARTS WITH cut.path + ".1" RETURN s.id ORDER BY s.id } AS smallerSides
ORDER BY cut.id
