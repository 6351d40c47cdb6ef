"""Words that say nothing of a text's subject, in three grades. Each reader leaves out as many as it can spare."""

# All that a search leaves out: it weighs every other word by its rarity, and "May" or "before" may be what is asked.
GRAMMAR = """
    a about an and are as at be been but by can could did do does for from had has have he her his how i if in into is
    it its me my of on or our s she should so t than that the their them then there these they this to was we were what
    when where which who why will with would you your
"""
CHINESE_GRAMMAR = "的|了|和|是|在|吗|呢|吧|把|我|你|请|什么|怎么|如何|一个|一下|这个|那个"

# Also left out where shared words are counted, as in judging whether a sentence answers a question.
FILLER = """
    after again against all also am any anyone anything because before being both d doing done each either else having
    here hers him just ll m many may might much must onto ours out over please re shall some someone something such tell
    those until up us ve very whats whether while whom whose
"""

# Also left out in judging what bears on a job, since nearly every task has them.
TASK_WORDS = """
    add best change check code create every file find first fix get give good help instead keep like line look made make
    more most need new no not now off once one only other own project read run same see set show sure take task thing
    through time too try two under update use want way well without work write
"""
CHINESE_TASK_WORDS = (
    "使用|需要|可以|进行|文件|代码|项目|任务|帮忙|所有|如果|以及|然后|通过|问题|处理|创建|添加|修改|修复|运行|检查|时候"
    "|这些|一下|一个"
)
