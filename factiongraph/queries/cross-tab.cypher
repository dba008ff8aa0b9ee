// How do two labels or facts go together?
// Any two properties of citizens will do, such as a saved label, favouriteWall, or one of your own facts.
// Topic: Who
// $rows (text): one property
// $columns (text): the other
// $limit (integer): rows at most
MATCH (c:Citizen)
WITH c[/* $rows */ "faction"] AS row, c[/* $columns */ "cluster"] AS column, count(*) AS citizens
WHERE row IS NOT NULL AND column IS NOT NULL
WITH row, sum(citizens) AS total, collect([column, citizens]) AS parts
UNWIND parts AS part
RETURN row, part[0] AS column, part[1] AS citizens, round(1.0 * part[1] / total, 4) AS shareOfRow
ORDER BY row, citizens DESC, column LIMIT /* $limit */ 200
