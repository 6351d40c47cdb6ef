"""Whether a job only reads, or must edit files or run commands, judged by its words in English and Chinese.

It only reads if it ends on questions or requests to read, and no clause gives any other order. So what is not
understood, as in another language, is taken to change things.
"""

import re
from dataclasses import dataclass, replace
from functools import cache

from host.jobs.records import Job
from host.jobs.requests import Work
from host.jobs.routing.words import EDGE, END_CHARS, fold
from host.jobs.routing.work import classify

READING_TYPES = ("analysis", "research", "review")


@dataclass(frozen=True)
class Needs:
    edit: bool
    run: bool = False
    # The prompt says so, and it is not merely the safe guess.
    is_stated: bool = True


TO_EDIT = Needs(edit=True)
EVERYTHING = Needs(edit=True, run=True)

_PASTED = r"(?s:```.*?(?:```|\Z))|^\[andon\].*"
_QUOTED = r"^ *>.*"
# Chinese sets whole requests apart by a comma.
_SENTENCE_END = r"(?<=[.!?;]) |。|(?<=[^ -~][!?;,])|(?<=[!?;,])(?=[^ -~])"
_CLAUSE_END = (
    r"[.!?;:,](?: |$)|、|:(?=[^ -~])| [-\u2013\u2014]+ | (?:and|then|but|so|before|after) "
    r"|并且?|然后|之后|顺便|接着|同时|后再?(?=[把将])"
)
_FILLER = (
    r"(?:[-*#>\d.)(\"' ]+|(?:please|pls|also|and|then|now|just|first|next|finally|ok|okay|kindly|quickly|briefly"
    r"|carefully|maybe|go ahead|go|try to|try|let'?s|help me|help|feel free to|(?:can|could|would|will) (?:you|we)"
    r"|(?:i|we)(?: want| need| would like|'d like)(?: you)? to|(?:you|we) (?:should|must|need to)|why (?:don't you|not)"
    r"|how about|is it possible to|(?:would|do) you mind|if (?:so|not|needed|necessary))\b"
    r"|请你?|麻烦你?|能不能|能否|可不可以|可以|你能|能|帮我|帮忙|给我|替我|我想|我要|我需要|你|先|再|也|还要|最后|就|直接|简单|仔细)*"
)
# Each is matched at the start of a clause, in this order.
_CLAUSES: dict[str, tuple[str, ...]] = {
    "runs": (
        r"(?:re-?)?(?:run|start|build|install|deploy|test)|execute|compile|launch|benchmark|profile|reproduce",
        r"commit|push|pull|rebase|merge|cherry-pick|bisect|checkout|clone|publish|release|kill|download|upgrade",
        r"uninstall|git|npm|npx|pip|pytest|cargo|docker|kubectl",
        r"(?:make|get|do|does) .*(?:pass|passes|passing|green)|open an? (?:pr|pull)",
        r"(?:重新)?(?:运行|执行|跑|安装|部署|编译|构建|启动|重启|提交|推送|合并|发布|下载|压测|复现|升级|测试?一下)",
        r".*[后再](?:运行|跑|部署|提交|推送)|.*测试.*通过",
    ),
    "edits": (
        r"add|fix|implement|refactor|(?:re)?write|create|make|change|update|edit|modify|remove|delete|drop|rename|move",
        r"replace|migrate|port|patch|optimi[sz]e|improve|clean|tidy|(?:re)?format|bump|convert|extract|split|revert",
        r"apply|save|set|enable|disable|(?:re)?generate|document|correct|resolve|address|simplify|insert|append|put",
        r"(?!不要[修改]|.*(?:为什么|怎么|如何|什么|哪|多少|是否|是不是))(?:把|将|.*[就再来][改修删加补]|.*?(?:添加|新增|加上|加入|加一?个|修复|修改|修正|修好|修一?[下掉]"
        r"|改[成为掉正写好进一]|删[除掉了]|移除|去掉|重构|重写|重命名|创建|新建|写[入到进个一]|保存|替换|补[上充全]))",
        r"(?!.*(?:为什么|怎么|如何|什么|哪|多少|吗))(?:实现|优化|更新|迁移|生成|处理|解决|整理|清理|完善|[加改修写删补做])",
    ),
    "reads": (
        r"(?:what(?! about)|why|how|where|which|who|when (?:is|was|do|does|did|should|will))(?:'s)?",
        r"is|are|was|were|does|did|(?:do|can|could|should|have|will|would) (?:i|we|you|they|it|the(?! same)|this)",
        r"has|any",
        r"explain|describe|summari[sz]e|review|audit|analy[sz]e|assess|evaluate|inspect|investigate|diagnose|critique",
        r"research|survey|compare|recommend|suggest|propose|estimate|outline|identify|locate|trace|list|tell",
        r"read|look|find(?! and)|search|check|see|know|understand|(?:give|show|walk) (?:me|us|your)",
        r"take a look|think|point out|report (?:back|on|what)|answer|pros|tl;dr",
        r"say|reply|hello|hi|hey|thanks|thank you|keep it (?:short|brief)|focus|cite",
        r"(?:do not|don't) (?:change|edit|modify|touch|write|fix|run)|thoughts|opinion",
        r".*?(?:为什么|为啥|怎么|怎样|如何|什么|哪|多[少久]|是否|是不是|有没有|吗$|呢$|解释|分析|审查|审计|评审|审阅|总结|概括|评估|介绍"
        r"|调研|对比|告诉我|看看|看一?下|讲讲|讲一?下|说说|列出|找出)|说明|检查|排查|查|找|搜索|比较|推荐|研究|阅读|描述|你好|谢谢|不要[修改动]|别[修改动]",
    ),
    # An unknown verb before its object.
    "orders": (
        r"(?!(?:in|on|at|for|from|of|to|by|with|about|if|when|whether|that|since|because|as|only|not|all|both) )"
        r"[a-z]+(?<![^s]s)(?<![^e]ed)(?<!ing) (?:up |out |off |rid of )?"
        r"(?:the|an?|it|them|this|these|those|any|all|every|each|my|our|its|that|whatever|what|anything|everything)",
    ),
}
# A reading that is to leave something behind, and one of what only a command can show.
_INTO_A_FILE = (
    r"(?:summari[sz]e|list|outline|explain|describe) .* "
    r"(?:(?:in|into|to|as) an? (?:\S+ )?(?:file|comment|docstring)|(?:into|to) \S+\.(?:md|txt|csv))\b"
)
_FROM_GIT = (
    r"(?:last|latest|recent|previous) (?:\S+ )?commits?|uncommitted|staged|git (?:log|diff|blame|status|history)"
    r"|(?:pr|pull request) #?\d|(?:my|this branch's) (?:changes|diff)|(?:最近|上一?次|最新).{0,6}提交|未提交"
)


def of(prompt: str, work_type: str | None = None) -> Needs:
    """`work_type` is one that the caller gave. It settles what the words leave open."""
    sentences = _sentences(prompt)
    by_sentence = [[_kind(clause) for clause in re.split(_CLAUSE_END, each) if clause] for each in sentences]
    kinds = {kind for each in by_sentence for kind in each}
    if "runs" in kinds:
        return EVERYTHING
    if "edits" in kinds or any(re.match(_INTO_A_FILE, each) for each in sentences):
        return TO_EDIT
    reading = [
        "reads" in (its if sentence.endswith("?") else its[:1])
        for sentence, its in zip(sentences, by_sentence, strict=True)
    ]
    # What comes before the first question is its background. What follows it may say what to do with the answer.
    only_reads = any(reading) and all(reading[reading.index(True) :]) and "orders" not in kinds
    is_for_reading = (work_type or "").casefold() in READING_TYPES
    is_about_git = any(re.search(_FROM_GIT, each) for each in sentences)
    return Needs(edit=not (only_reads or is_for_reading), run=is_about_git, is_stated=False)


def of_work(prompt: str, work: Work | Job, work_type: str | None, is_goal: bool) -> Needs:
    """Files to expect, gates, a worktree and a goal are all for work that changes files."""
    found = of(prompt, work_type)
    return replace(found, edit=True) if is_goal or work.expect or work.gates or work.worktree else found


def of_job(job: Job) -> Needs:
    """A type that was only judged from the prompt settles nothing."""
    return of_work(job.prompt, job, None if job.type == classify(job.prompt) else job.type, bool(job.goal))


def _sentences(prompt: str) -> list[str]:
    """Of the sender's own words. A prompt that is all quoted, as a guest's is, has no others."""
    if len(prompt) > 2 * END_CHARS:
        ends = prompt[:END_CHARS], prompt[-END_CHARS:]
        # Each by itself, and the end with its fences as text, since one of them may close what the middle opened.
        return [*_sentences(ends[0]), *_sentences(ends[1].replace("```", ""))]
    text = re.sub(_PASTED, "\n", prompt, flags=re.MULTILINE).replace("\u2019", "'")
    text = re.sub(_QUOTED, "", text, flags=re.MULTILINE).strip() or text
    return [each for line in text.splitlines() for each in re.split(_SENTENCE_END, fold(line)) if each]


def _kind(clause: str) -> str | None:
    match = _kinds().match(clause[:200])
    return match.lastgroup if match else None


@cache
def _kinds() -> re.Pattern[str]:
    """Compiled at first use, to keep it out of the gateway's start."""
    groups = "|".join(f"(?P<{name}>{'|'.join(patterns)})" for name, patterns in _CLAUSES.items())
    return re.compile(f"(?>{_FILLER})(?:{groups}){EDGE}")
