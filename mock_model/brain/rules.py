"""Every request that the brain knows: a procedure, and the patterns that must fit a whole clause.

The first rule that fits wins. A pattern's named parts are the procedure's arguments.
"""

from collections.abc import Callable

from mock_model.brain import (
    code,
    editing,
    fix,
    foreign,
    git,
    investigate,
    reading,
    recall,
    refactor,
    running,
    small_talk,
    survey,
    tour,
)
from mock_model.brain.replay import Procedure
from mock_model.brain.slots import (
    A_FILE,
    A_FOLDER,
    A_NAME,
    CODE_NAME,
    CODE_WORD,
    COMMANDS,
    FOLDER,
    IN_FOLDER,
    IN_PATH,
    KIND,
    LITERAL,
    NAME,
    PATH,
    PATHS,
    PROJECT,
    QUOTED,
    SAYING,
    SOUGHT,
    TESTS,
    THE_FILE,
    WORD,
    several,
)

Action = Callable[..., Procedure[str]]

SHOW = r"(?:show(?: me)?|list|print|display|give me|tell me|(?:let me|can I|I want to) see)"
READ = rf"(?:{SHOW}|read|open|cat|view|(?:take a |have a )?look at)"
EXPLAIN = (
    r"(?:explain|describe|summari[sz]e|tell me about|walk me through|help me understand"
    r"|give me (?:a|an) (?:quick |short |brief )?(?:overview|summary|tour) of)"
)
SIMPLY = r"(?: to me)?(?: briefly| simply| in plain English)?"
WHAT_IS = r"what(?: is|'s|s)"
ALL_THE = r"(?:all )?(?:of )?(?:the )?"
ARE_THERE = r"(?: are(?: there| defined)?| exist| do (?:I|we) have)?"
HAVE = rf"(?:{ARE_THERE}| does {PROJECT} (?:have|contain))"
IN_PROJECT = rf"(?: here| (?:in|of|for|with) {PROJECT})?"
LONGEST = r"(?:longest|largest|biggest)"
BUG = r"(?:the |a |any |that |this )?(?:bugs?|failures?|test failures?)"
FAILS = r"(?:fails?|failing|failed|broken|red|not pass(?:ing)?)"
WITH_RUNNER = rf"(?: (?:with|using) (?:{QUOTED}|pytest|unittest)| \({QUOTED}\))?"
SPARING = rf"(?:,? without (?:editing|changing|modifying|touching) (?:{A_FILE}|{A_FOLDER}|{TESTS}))?"
CREATE = r"(?:create|write|make|add(?= a (?:new )?file))"
EVERY = r"(?P<every>every |all )?"
EXACT = rf"(?:{QUOTED}|[\d.]*\d)"
SWAP = rf"(?:replace|change) {EVERY}(?P<old>{EXACT}) (?:with|to|by) (?P<new>{EXACT})"
SWAP_WORDS = rf"replace {EVERY}(?:the word )?(?P<old>{WORD}) (?:with|by) (?P<new>{WORD})"
REPORT = r"(?:and )?report(?:ing)? (?:every|each|all)(?: the)? lines? (?:with|containing|that contains?)"
USED = r"(?:used|called|defined|set|imported|declared|implemented|mentioned|referenced)"
CHANGES = (
    r"(?:the |my |your |all |all the |all my |these |this |that )?(?:uncommitted )?(?:changes?|fix|work)"
)
SCOPE = r"(?P<scope>,? (?:for|in) (?:me|the team|(?:this|all|every)(?: my)? projects?)|,? everywhere)?"
FACT = rf"(?P<text>{QUOTED}|(?!(?:it|this(?! project| repo)|that|they|these|those|for)\b)\S+ .*[^?])"

# Talk, which needs no tool.
TALK: dict[Action, list[str]] = {
    small_talk.greet: [r"(?:hello|hi|hey|yo|good (?:morning|afternoon|evening))(?: there)?", r"how are you"],
    small_talk.introduce: [
        r"help(?: me)?|(?:who|what) are you|how do (?:you work|I use you)|are you (?:a )?real(?: model| AI)?",
        r"what (?:else )?can (?:you (?:do|help(?: me)? with)|I ask(?: you)?)|(?:what|which) model are you",
    ],
    small_talk.acknowledge: [
        r"(?:thanks?|thank you|thx|cheers)(?: a lot| (?:so|very) much| for (?:the|your) help)?",
        r"ok(?:ay)?|great|nice|cool|perfect|good job|bye|goodbye",
        r"that(?:'s| is) all|that (?:helped|worked|was helpful)",
        r"I(?:'m| am) new(?: here| to (?:this|this \w+|Python))",
    ],
    small_talk.name_tools: [
        r"(?:what|which) tools (?:do you have|can you use|are available)|(?:list|what are) your tools"
    ],
}

# Commands that only report. Each waits for its turn, since a test run may write files.
CHECKS: dict[Action, list[str]] = {
    tour.diagnose: [
        r"(?:explain |tell me |find out )?why (?:(?:do|does|is|are|did) )?"
        rf"(?:{TESTS}|a test|test_\w+) {FAILS}",
        r"(?:do|does|are|is|(?:check|see) (?:if|whether|that)) "
        rf"{TESTS} (?:still |all )?(?:pass|fail)\w*(?: now)?",
        rf"(?:find|look for|check for|explain|where(?: is|'s)|{WHAT_IS}|is there|are there)"
        rf" {BUG}{IN_PROJECT}",
        rf"(?:{WHAT_IS}|what tests?|which tests?) (?:is |are )?"
        rf"(?:{FAILS}|wrong)(?: with {TESTS})?{IN_PROJECT}",
        rf"(?:{TESTS}|a test|one of the tests) (?:is |are )?{FAILS}|there(?: is|'s) a (?:bug|failing test)",
        rf"(?:{WHAT_IS} causing|what causes|explain) (?:the (?:test )?failure|{TESTS} to fail)",
        r"explain the failing tests?|(?:are there|is there) (?:any|a) failing tests?",
    ],
    running.run_tests: [rf"(?:re-?)?run {TESTS}(?: again)?{WITH_RUNNER}{IN_PROJECT}", rf"test {PROJECT}"],
    git.status: [
        rf"(?:(?:{SHOW}|{WHAT_IS}|check) (?:the |my )?)?git status",
        r"(?:what|which) files (?:have |did I )?changed?",
        r"(?:are there|do I have) (?:any )?uncommitted changes",
    ],
    git.diff: [
        rf"(?:{SHOW} (?:the |my )?)?(?:git )?diff|{SHOW} {CHANGES}",
        rf"(?:{SHOW} )?what(?:'s| has| have I| did (?:I|you)| I| you)?"
        r" (?:just )?changed?(?: since the last commit)?",
    ],
    git.log: [
        rf"(?:(?:{SHOW}|what (?:are|were|is|was)) (?:the )?)?"
        r"(?:git log|(?:git|commit) history|(?:recent|latest|last) commits?)"
    ],
    tour.python_version: [
        r"(?:what|which) (?:python version|version of python) "
        r"(?:am I (?:on|using|running)|do I have|is installed)"
    ],
    git.branch: [r"(?:what|which) (?:git )?branch (?:am I on|are we on|is this)"],
    running.inspect: [
        r"(?P<command>ls(?: -\w+)?(?: [\w./]+)?|pwd|pytest|git (?:status|diff|log|branch)(?: -[\w-]+)*)"
    ],
}

# Reads and searches. Those that stand next to each other go out in one reply.
LOOKS: dict[Action, list[str]] = {
    tour.describe: [
        rf"(?:what does|{WHAT_IS}) (?:{PROJECT}|this)(?: do| for| about| all about)?",
        rf"{EXPLAIN} (?:{PROJECT}|what {PROJECT} (?:does|is)(?: about| for)?){SIMPLY}",
        rf"(?:tell me|I want to know) what (?:{PROJECT}|this) (?:does|is)(?: about| for)?",
        rf"{WHAT_IS} the (?:purpose|point) of {PROJECT}",
        rf"give me an overview|what am I looking at|(?:how does|explain how) {PROJECT} works?",
    ],
    tour.show_tests: [
        rf"(?:{READ}|what are|where are) {TESTS}|what tests{HAVE}",
        rf"what (?:do|does) {TESTS} (?:check|cover|test|do)",
    ],
    tour.how_to_test: [rf"how (?:do|can|should) (?:I|we|you) (?:run {TESTS}|test (?:{PROJECT}|this))"],
    tour.file_types: [
        rf"(?:what|which) (?:programming )?language (?:is|does) (?:{PROJECT}|this)(?: written in| in| use)?"
    ],
    code.count_tests: [rf"(?:how many|count {ALL_THE})\s?tests{HAVE}{IN_PROJECT}"],
    code.count_lines: [
        rf"(?:how many|count {ALL_THE})\s?lines(?: of (?:code|python))?"
        rf"(?: (?:are|is)(?: there)?)?(?:{IN_PROJECT}| (?:in |of )?{PATH})",
        rf"how many lines(?: of code)? does (?:{PROJECT}|{PATH}) have",
        rf"how (?:long|big) is (?:{PROJECT}|{PATH})",
    ],
    code.longest_file: [
        rf"(?:what|which) python file is (?:the )?{LONGEST}{IN_PROJECT}",
        rf"(?:{WHAT_IS}|which is|find) the {LONGEST} python file{IN_PROJECT}",
    ],
    code.list_functions: [
        rf"(?:{SHOW}|what|which|what are|how many|count) {ALL_THE}functions"
        rf"{ARE_THERE}(?:{IN_PROJECT}|(?: defined)? in {PATH})",
        rf"(?:what|which|how many) functions does (?:{PROJECT}|{PATH}) (?:have|define|contain)",
    ],
    code.list_imports: [
        r"(?:what|which) (?:libraries|packages|modules|dependencies) does"
        rf" (?:{PROJECT}|this|{PATH}) (?:use|import|need|have)",
        rf"(?:{SHOW}|what are) the (?:imports|dependencies)(?:{IN_PROJECT}| (?:in|of) {PATH})",
        rf"what does (?:{PROJECT}|{PATH}) (?:import|depend on)",
    ],
    reading.list_files: [
        rf"(?:{SHOW}|find|what|which|what are|count|how many) {ALL_THE}{KIND}files{HAVE}{IN_FOLDER}",
        rf"(?:list|find) {ALL_THE}files (?:matching|named|called) (?P<pattern>{WORD}){IN_FOLDER}",
        r"(?:list|find) (?P<pattern>\S*\*\S*)",
        rf"(?:list|{WHAT_IS} in(?:side)?) (?P<folder>(?!{QUOTED}){A_FOLDER}|{PROJECT}|here)",
        rf"list (?P<folder>{QUOTED})",
        rf"(?:{SHOW}|{WHAT_IS}|{EXPLAIN}) the (?:project |file |folder |directory )?"
        rf"(?:structure|layout|tree){IN_PROJECT}",
        rf"how is {PROJECT} (?:organi[sz]ed|structured|laid out)",
    ],
    reading.find_file: [rf"(?:find|where(?: is|'s)) (?:the file )?(?P<path>(?!{QUOTED}){A_FILE})"],
    investigate.explore: [rf"explore {FOLDER} for {SOUGHT}"],
    investigate.find_out: [
        rf"(?:find out|investigate) (?P<question>.+?)(?: (?:in|under) (?P<folder>{WORD}/))?",
        r"(?:find |show me |tell me )?where (?:is |are )?(?:the )?(?:function )?"
        rf"(?P<question>{several(A_NAME)})(?: function)?(?: is| are| gets?)? {USED}{IN_PROJECT}",
        rf"where(?: is|'s) (?:the )?(?P<question>{CODE_WORD}|{A_NAME}(?= function))(?: function)?",
        r"(?:who|what|which (?:files?|functions?)|what (?:files?|functions?)|where do (?:we|I|you))"
        rf" (?:calls?|uses?|imports?|defines?|mentions?) (?P<question>{A_NAME})",
        rf"(?:find|{SHOW}) {ALL_THE}(?:uses|usages?|callers|calls|references)"
        rf" (?:of|to) (?P<question>{A_NAME})",
        rf"does any(?:thing| file| code) (?:call|use|import) (?P<question>{A_NAME})",
        rf"is (?P<question>{A_NAME}) {USED}(?: anywhere)?",
    ],
    reading.search: [
        rf"(?:search|grep|look) (?:in |through )?{FOLDER} for {SOUGHT}",
        rf"(?:search for|grep for|grep|look for)(?: every| all)? {SOUGHT}{IN_FOLDER}",
        r"(?:find|search for|are there|is there|list)(?: every| all| any| all the)?"
        rf" (?P<text>TODO|FIXME)s?(?: comments)?{IN_FOLDER}",
        rf"find the (?:word|text|string) {SOUGHT}{IN_FOLDER}",
        rf"find(?: every| all)? (?P<text>{several(CODE_WORD)}){IN_FOLDER}",
    ],
    reading.read_part: [rf"{READ} the (?P<end>first|last) (?P<count>[1-9]\d*) lines of {PATH}"],
    reading.read_kind: [rf"(?:{READ}|{WHAT_IS} in) the (?P<ending>csv|json|toml|yaml|log) file"],
    reading.read: [
        rf"{READ}(?: the (?:contents?|code) (?:of|in)| {WHAT_IS} in)? {PATHS}(?: again)?",
        rf"(?:tell me )?what (?:does |do )?{PATHS} (?:says?|contains?)",
        rf"{WHAT_IS} in(?:side)? {PATHS}",
    ],
    code.explain_file: [
        rf"{EXPLAIN} (?:the code in )?{PATH}{SIMPLY}",
        rf"(?:what does|{WHAT_IS}|how does|(?:explain|tell me) (?:what|how))"
        rf" {PATH}(?: do| does| for| works?)?",
    ],
    code.explain: [
        rf"{EXPLAIN} {NAME}{IN_PATH}{SIMPLY}",
        r"(?:what does|how does|how do|(?:explain|tell me) (?:what|how))"
        rf" {NAME}{IN_PATH} (?:do|does|works?|returns?)",
        rf"(?:{READ}|{WHAT_IS}) (?:the (?:code|source|definition) (?:of|for) )?{CODE_NAME}{IN_PATH}",
        rf"{READ} (?:the (?:code|source|definition) (?:of|for)|the function) {NAME}{IN_PATH}",
    ],
}

# Whatever may change something. None of these is done unless the whole request is understood.
CHANGING: dict[Action, list[str]] = {
    fix.fix_tests: [
        rf"(?:fix|repair) (?:{TESTS}|{BUG}|what(?:ever)? (?:fails|is failing|is broken))"
        rf"(?:{IN_PROJECT}| in {PATH}| in {CODE_NAME})"
        rf"(?: so (?:that )?{TESTS} pass(?:es)?)?{WITH_RUNNER}{SPARING}",
        rf"(?:make|get) {TESTS} (?:to )?(?:pass|passing|green)(?: again)?{WITH_RUNNER}{SPARING}",
        rf"fix (?:{PROJECT}|{PATH}|{CODE_NAME}) so (?:that )?{TESTS} pass(?:es)?",
        rf"if (?:they|any|{TESTS}) fails?,? fix (?:it|them)",
        rf"find and fix {BUG}|fix (?:any|all) (?:that fail|failing tests)",
    ],
    survey.survey: [rf"go through {FOLDER},? one (?:file )?(?:at a time|by one),? {REPORT} {SOUGHT}"],
    investigate.delegate: [r"(?:ask|use|have|get) an? (?:sub-?)?agent (?:to )?(?P<task>\S+ .+)"],
    code.evaluate: [
        r"(?:what does|what is|run|call|try) (?P<name>\w+)(?P<arguments>\([^()]+\))(?: return| give)?"
    ],
    foreign.use: [r"(?:use|call) (?:the )?(?P<name>[^\s,?]+)(?: tool)?(?: with (?P<arguments>.+))?"],
    recall.remember: [
        rf"remember{SCOPE}(?:[,:]? that|[,:]) {FACT}",
        rf"remember{SCOPE} (?P<text>{QUOTED}|(?:I|we|to) \S+ .*[^?]|(?:my|our|the) [\w ]+ (?:is|are) .*[^?])",
    ],
    recall.forget_named: [
        rf"(?:forget|delete|remove) the note (?:called |named )?(?P<name>{QUOTED}|\w+-[\w-]+)"
    ],
    recall.forget: [rf"forget (?:that |about |the note (?:about |that ))?{FACT}"],
    git.commit: [
        rf"(?:git )?commit(?: {CHANGES}| it| that| this| them| everything)?"
        rf"(?:(?: with(?: the| a)?(?: commit)?(?: message)?:?| as| -m) (?P<message>{QUOTED}))?"
    ],
    running.run: [rf"(?:run|execute):? (?:the (?:shell )?commands? )?{COMMANDS}(?: again)?"],
    editing.make_folder: [
        rf"(?:create|make) an? (?:new |empty )?(?:folder|directory) (?:called|named) (?P<path>{WORD})"
    ],
    editing.create_script: [
        rf"{CREATE} {PATH},? (?:that|which) prints (?P<text>{QUOTED}|(?:hello|hi)(?:,? world)?!?)",
        rf"{CREATE} a (?:python )?hello,? world (?:script|program)"
        rf"(?: in python| (?:in|called|named) {PATH})?",
    ],
    editing.create: [
        rf"{CREATE} {PATH},? (?:with|containing|saying|(?:that|which) (?:says|contains)):?"
        rf" {LITERAL}(?: in it)?",
        rf"{CREATE} (?=.*\.(?:txt|md)\b){PATH},? (?:saying|(?:that|which) says):? (?P<text>{SAYING})",
        rf"(?P<overwrite>overwrite) {PATH} with {LITERAL}",
        rf"(?:write|save) {LITERAL} (?:to|into|in) {PATH}",
        r"(?:create|touch|(?:make|add)(?= an? (?:new |empty )*file)) "
        rf"(?!an? {A_FILE}){PATH}",
    ],
    editing.replace: [
        rf"{SWAP} in {PATH}",
        rf"in {PATH},? {SWAP}",
        # In code, a bare word may describe what is wanted: "Replace print with logging".
        rf"{SWAP_WORDS} in (?=\S*(?:\.txt|\.md|\.csv|\.log|readme)|the readme){PATH}",
    ],
    refactor.add_docstring: [
        r"(?:add|write) a docstring(?: saying| that says)?"
        rf"(?: (?P<text>{QUOTED}))? (?:to|for) {NAME}{IN_PATH}",
        rf"add the docstring (?P<text>{QUOTED}) to {NAME}{IN_PATH}",
        rf"add a docstring to {NAME}{IN_PATH}(?: saying| that says|:) (?P<text>{QUOTED})",
    ],
    refactor.add_docstrings: [rf"add (?:the )?(?:missing )?docstrings to (?:{ALL_THE}functions in )?{PATH}"],
    refactor.prepend: [
        r"(?:add|put|insert) (?:(?P<comment>(?:a|the) comment )(?:saying |that says )?)?"
        rf"{LITERAL} (?:to|at) the (?:top|start|beginning) of {PATH}",
    ],
    editing.append: [
        rf"(?:append|add) {LITERAL} (?:to|(?:to|at) the (?:end|bottom) of) {PATH}",
        rf"(?:append|add) a (?:line|note|entry) to (?:the end of )?{PATH}(?: saying| that says|:) {LITERAL}",
    ],
    editing.move: [
        rf"(?P<verb>rename|move|copy) {THE_FILE}(?P<path>(?=\S*\.){A_FILE}) to (?P<target>(?=\S*\.){A_FILE})"
    ],
    refactor.rename: [
        rf"rename {NAME} to (?P<new>{A_NAME})(?: everywhere| (?:across|throughout|in) {PROJECT})?"
    ],
    editing.delete: [
        rf"(?:delete|remove) {PATHS}",
        rf"(?:delete|remove) (?P<folder>the (?:folder|directory) )(?P<paths>{WORD})",
        r"(?:delete|remove) (?P<paths>[^\s,?`*]+/)",
        rf"(?:delete|remove) the (?P<paths>[^\s,?`*]+/|{QUOTED})(?P<folder> folder| directory)",
    ],
}

RULES: list[tuple[str, Action]] = [
    (pattern, action)
    for table in (TALK, CHECKS, LOOKS, CHANGING)
    for action, patterns in table.items()
    for pattern in patterns
]
