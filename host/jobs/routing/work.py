"""What kind of work a prompt asks for, judged by its words in English and Chinese."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from host.jobs.routing.words import EDGE, gist

MECHANICAL = "mechanical"
GENERAL = "general"
MAX_MECHANICAL_CHARS = 500
LONG_PROMPT_CHARS = 2000
MANY_STEPS = 5

_FEW_WORDS = r"(?:\S+ ){0,3}?"
_FEW_HAN = r"[^,。;!?]{0,12}?"
# What is asked for. The earliest in the prompt decides, and of two that start together, the one listed first.
REQUESTS = {
    MECHANICAL: (
        r"rename|reformat|re-?indent|spell-?check|alphabeti[sz]e|(?:search|find) and replace",
        r"(?:^|(?<=please )|(?<=and ))(?:format|lint)",
        rf"(?:fix|correct) {_FEW_WORDS}(?:typos?|spelling|misspellings?|whitespace|indentation|lint|linter|linting)",
        r"fix (?:the )?formatting",
        rf"(?:remove|delete|strip|drop) {_FEW_WORDS}(?:unused imports?|trailing (?:whitespace|spaces))",
        rf"(?:sort|organi[sz]e) {_FEW_WORDS}imports|bump {_FEW_WORDS}(?:version|year)",
        rf"(?:add|update) {_FEW_WORDS}(?:copyright|licen[cs]e headers?|version number)",
        rf"replace (?:all|every) (?:occurrences?|instances?|uses)|convert {_FEW_WORDS}(?:tabs|line endings)",
        rf"run {_FEW_WORDS}(?:formatter|linter|prettier|black|isort|gofmt|rustfmt)",
        r"重命名|改名|格式化|批量替换|全局替换|查找替换",
        rf"(?:修复|修正|修改|改正|纠正){_FEW_HAN}(?:错别字|错字|拼写|缩进)",
        rf"(?:删除|移除|去掉){_FEW_HAN}(?:未使用的 ?(?:导入|import)|行尾空格)|(?:更新|升级){_FEW_HAN}版本号",
    ),
    "research": (
        r"research|survey|look up|find out|search (?:the web|online)|compare|recommend|what(?:'s| is) new",
        rf"(?:find|list|gather|what are|what is) {_FEW_WORDS}(?:papers|articles|sources|alternatives|best|latest)",
        r"调研|研究|查资料|查一下|搜索|检索|对比|比较一下|推荐|选型",
    ),
    "analysis": (
        r"analy[sz]e|review|audit|explain|summari[sz]e|assess|evaluate|inspect|investigate|diagnose|profile|why",
        r"分析|审查|审计|评审|审阅|解释|总结|评估|排查|诊断|为什么",
    ),
    "code": (
        r"implement|refactor|fix|debug|rewrite|migrate|port|patch|optimi[sz]e|redesign|compile|deploy|upgrade",
        # What is to be made outranks what it will do, as in "write a script that analyses the logs".
        rf"(?:write|add|create|build|make) {_FEW_WORDS}(?:script|function|program|test|class|module|endpoint)s?",
        r"实现|重构|修复|调试|重写|迁移|移植|优化|开发|编译|部署|升级",
        rf"(?:写|添加|新增|创建){_FEW_HAN}(?:脚本|函数|程序|测试|模块|接口)",
    ),
}
# What it is about, for a prompt whose verb, such as "write" or "add", fits any work.
SUBJECTS = {
    "code": (
        r"code|codebase|bugs?|tests?|functions?|class(?:es)?|methods?|modules?|scripts?|endpoints?|apis?|cli|parser",
        r"repo|repository|commits?|branch|build|crash(?:es)?|exception|traceback|schema|sql|regex|component|feature",
        r"refactoring|debugging|python|javascript|typescript|rust|java|css|html",
        r"\w\w*\.(?:py|[jt]sx?|rs|go|java|kt|swift|c|h|cpp|cs|rb|php|sh)",
        r"代码|函数|模块|脚本|接口|测试|程序|组件|功能|报错|崩溃",
    ),
    "research": (r"papers?|literature|state of the art|market|competitors?", r"论文|文献|市场|竞品"),
    "analysis": (r"analysis|logs|metrics|statistics|trends?|root cause", r"日志|指标|统计|趋势|根因"),
}
LONG_WORK = (
    r"refactor(?:ing)?|migrat(?:e|ion)|rewrite|redesign|overhaul|audit|benchmark|implement|from scratch|end-to-end",
    r"comprehensive|thorough(?:ly)?|exhaustive(?:ly)?|in[- ]depth|deep dive|(?:test suite|codebase|repo)-wide",
    r"(?:entire|whole|full|across the|throughout the) (?:\S+ )?(?:codebase|repo|repository|project|system|suite|app)",
    r"(?:all|every) (?:the )?(?:\S+ )?(?:files?|modules?|packages?|services?|tests?)",
    r"重构|迁移|重写|审计|实现|从零|从头|全面|深入|彻底|完整|全量|整个(?:项目|仓库|代码库|系统)|(?:所有|全部)的?(?:文件|模块|测试)",
)
_TABLES: dict[str, Mapping[str, Sequence[str]]] = {
    "requests": REQUESTS,
    "subjects": SUBJECTS,
    "long": {"long": LONG_WORK},
}
_STEP = re.compile(r"^[ \t]*(?:\d{1,2}[.)、]|[-*] )", re.MULTILINE)


def classify(prompt: str) -> str:
    text = gist(prompt)
    asked = [str(match.lastgroup) for match in _cues("requests").finditer(text)]
    # In doubt, work is not mechanical: a weak agent at a hard task costs more than a strong one at a chore.
    if set(asked) == {MECHANICAL}:
        return MECHANICAL if len(prompt) <= MAX_MECHANICAL_CHARS else "code"
    if demanding := [work_type for work_type in asked if work_type != MECHANICAL]:
        return demanding[0]
    subject = _cues("subjects").search(text)
    return str(subject.lastgroup) if subject else GENERAL


def is_long(prompt: str, work_type: str) -> bool:
    return (
        work_type.casefold() == "research"
        or len(prompt) > LONG_PROMPT_CHARS
        or len(_STEP.findall(prompt)) >= MANY_STEPS
        or _cues("long").search(gist(prompt)) is not None
    )


@cache
def _cues(table: str) -> re.Pattern[str]:
    """Compiled at first use, to keep it out of the gateway's start."""
    groups = "|".join(f"(?P<{name}>{'|'.join(patterns)})" for name, patterns in _TABLES[table].items())
    return re.compile(f"{EDGE}(?:{groups}){EDGE}")
