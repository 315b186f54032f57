"""The words that the loose rules know. They say what is being asked, and hold no answers."""

# What a question can ask about a session or a person, and the words that ask it.
SESSION_FACTS = {
    "speakers": "who whom whose whoever speaker presenter panellist panelist",
    "time": "when time day slot",
    "start": "start begin starting",
    "end": "end finish ending",
    "length": "long length duration minute",
    "room": "where room location",
    "seats": "seat capacity hold fit big large",
    "level": "level difficulty difficult hard",
    "track": "track",
    "abstract": "abstract summary summarise summarize describe description topic",
}
PERSON_FACTS = {
    "role": "job role profession occupation position living",
    "organisation": "company employer employ employed work organisation organization firm",
    "bio": "bio biography background",
    "sessions": "else other",
}
LAST_WORDS = {"about": "abstract", "cover": "abstract", "do": "role", "from": "organisation"}

LEVELS = {
    "Beginner": "beginner novice newcomer newbie introductory easy",
    "Intermediate": "intermediate",
    "Advanced": "advanced expert",
}
DAYS = {
    "1": "one first 1st",
    "2": "two second 2nd",
    "3": "three third 3rd",
    "4": "four fourth 4th",
    "5": "five fifth 5th",
}

VENUE_TOPICS = {
    "address": "address located street city direction",
    "hours": "hour door open opening close closing",
    "registration": "registration register badge check checkin",
    "rooms": "floor",
    "wifi": "wifi wi fi internet network password online",
    "lunch": "lunch food eat meal vegan vegetarian halal gluten dietary catering hungry",
    "coffee": "coffee tea water drink refreshment",
    "parking": "parking park car drive driving bike bicycle",
    "transport": "transport metro subway underground station shuttle airport bus train travel",
    "accessibility": "accessibility accessible wheelchair disabled hearing deaf caption quiet",
    "tickets": "ticket student discount admission",
    "reception": "reception party evening social networking",
    "recordings": "recording recorded video filmed watch",
    "help": "help desk luggage bag suitcase lost lose aid medical conduct harassment",
}
PRICE = "price cost much pay fee expensive"  # of a ticket, unless another topic is named
EVENT = "conference summit event venue building lumen"

KINDS = "keynote panel workshop"
SESSION = "session talk presentation lecture programme program schedule"
SPEAKING = "speak speaking talking present presenting presented teach teaching"
BEFORE_A_TOPIC = "the a an any on about cover covering discuss mention"
COUNT = "many count number"

# A word search cannot judge, compare or negate, so these count only as part of a title.
BEYOND = "why best worst most least good better next before after not no without except only"
