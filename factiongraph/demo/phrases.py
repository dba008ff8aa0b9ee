"""The words of the generated debate: an invented town quarrels over a plan for its harbour."""

SIDES = ("build", "preserve")
WALLS = ("Town Square", "Harbour Gazette", "Council Watch")

ORGANISATIONS = (
    ("Brightwater Development Corporation", "Quayside Traders Association", "Tidewell Enterprise Institute"),
    ("Saltmarsh Heritage Society", "Gullhaven Residents Union", "Oldwharf Conservation Trust"),
)
SITES = (("brightwater.example", "quayside-traders.example"), ("saltmarsh.example", "oldwharf-trust.example"))

VERDICTS = (
    (
        "This town needs growth and investment.",
        "Approve the plan and start building.",
        "Progress brings jobs and opportunity.",
        "Delay is driving investors away.",
        "A modern waterfront means prosperity.",
        "Ambition beats decline every time.",
    ),
    (
        "Our heritage is worth protecting.",
        "Reject the plan and save the shoreline.",
        "Greedy speculators will ruin the character of this place.",
        "Once the marsh is destroyed it is gone forever.",
        "Locals deserve a quiet, unspoilt coast.",
        "Caution beats regret every time.",
    ),
)

SUBJECTS = {
    "housing": (
        *("rents for tenants", "the new apartments", "mortgage deposits", "the landlord register", "empty bedrooms"),
        *("affordable flats", "the eviction rules", "holiday cottages", "the shelter for homeless families"),
    ),
    "transport": (
        *("the bus timetable", "parking permits", "the cycle lanes", "ferry fares", "traffic on the bridge"),
        *("the railway platform", "lorry routes", "the tram extension", "congestion at the roundabout"),
    ),
    "fishing": (
        *("the trawler moorings", "herring quotas", "the lobster season", "the fish auction", "nets and tackle"),
        *("the oyster beds", "dredging the channel", "the mackerel catch", "diesel for the boats"),
    ),
    "schools": (
        *("classroom sizes", "salaries for teachers", "the nursery", "the science curriculum", "lunches for pupils"),
        *("the exam results", "the playground", "textbooks in the library", "homework clubs"),
    ),
}
REMARKS = (
    "What happens to {} and {}?",
    "Nobody has explained {} or {}.",
    "I keep thinking about {}, and about {} too.",
    "Last night's meeting covered {} but skipped {}.",
    "We should look at {} before {}.",
    "My neighbours ask about {} and {}.",
)
CITATIONS = (
    "I read the report from the {}.",
    "The {} has published the figures.",
    "I agree with the {} on this.",
    "According to the {}, the facts are plain.",
)
