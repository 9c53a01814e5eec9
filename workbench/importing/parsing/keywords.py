"""Recognises the headings and status texts that exports use, in several languages."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from workbench.core.formula_escaping import unescape_formula
from workbench.core.text import fold_text


def normalise_whitespace(text: str) -> str:
    """Collapse and strip the whitespace of `text`, and remove BOMs and NUL padding."""
    return " ".join(re.sub("[\0\ufeff]", "", unicodedata.normalize("NFC", text)).split())


def normalise_label(text: str) -> str:
    """Return a name as it was typed: whitespace normalised, and without a formula's escape."""
    return unescape_formula(normalise_whitespace(text))


@lru_cache(maxsize=2**15)
def make_comparison_key(text: str) -> str:
    """Return the folded letters and digits of `text` outside brackets, to compare headings."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", fold_text(text[:80]))


def _compile_matcher(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(fold_text(pattern))
    return lambda text: bool(compiled.fullmatch(make_comparison_key(text)))


_TIME = (
    "time|date|stamp|epoch|unix|zeit|datum|stempel|uhrzeit|fecha|hora|heure|horodatage|temps|"
    "tiempo|tempo|data|ora|tijd|tid|dato|czas|godzina|cas|aika|tarih|saat|время|дата|"
    "时间|日期|时刻|時間|日時|日付|時刻|시간|일시|날짜|일자|시각"
)
_TIME_QUALIFIERS = (
    "t|s|ms|us|ns|utc|gmt|local|string|and|et|y|e|und|of|day|sample|event|record|log|start|end|"
    "excel|serial|seconds|millis|ip|trend|source|punkt|戳|监测|数据|采集|记录|采样|측정"
)
_has_time_name = _compile_matcher(
    f"t|ts|dt|utc|({_TIME_QUALIFIERS}){{0,2}}({_TIME})({_TIME}|{_TIME_QUALIFIERS}){{0,3}}"
)
_TEMPERATURE_UNIT = re.compile(r"[(\[]\s*(°|º|deg|[cfk]\s*[)\]])")


def is_time(heading: str) -> bool:
    """Return True if `heading` names a date or a time. "T (°C)" is a temperature."""
    return _has_time_name(heading) and not _TEMPERATURE_UNIT.search(fold_text(heading))


is_date = _compile_matcher(
    "[a-z]{0,9}(date|datum|fecha|yymmdd|ddmmyy|mmddyy)[ymd]*|data|day|.{0,2}(日期|日付|날짜|일자)"
)
_EVENT = "max(imum)?|min(imum)?|peak|high|low|hi|lo|last|calib[a-z]*|alarm"
_EVENT_TIME = re.compile(
    rf"tm[xn]$|\b(time|date|zeit\w*) (of|at|des|der) ({_EVENT})|"
    rf"\b({_EVENT}) ?(time|date|zeit)(stamp|punkt)?$|^(time|date|zeit) ({_EVENT})\b|"
    r"^(last|next|previous)\b|出现时间"
)


def is_event_time(heading: str) -> bool:
    """Return True if `heading` is of the time of an event, such as the interval's maximum."""
    return bool(_EVENT_TIME.search(fold_text(heading[:80]).replace("_", " ")))


is_tag = _compile_matcher(
    "(pi|source)?(tag|var|variable|point|item|signal|sensor|channel|parameter|attribute|metric|pen)"
    "s?(name|id|path|index|no)?s?|names?|kks|messstelle|variablenname|nom|nombre|nome|etiqueta|"
    "тег|параметр|测点(名称?|编[号码])?|点名|位号|标签名?|变量名?|名称|태그(명|이름)?|タグ名?"
)
is_value = _compile_matcher(
    "(var|v|int|float|real|num|numeric|tag|process|raw|ip|iptrend|ipinput)?(value|val)[ys]?|pv|"
    "reading|result|(mess)?wert|valeur|valore?|waarde|значение|数?值|测量值|값|측정값|値"
)
is_average = _compile_matcher("avg|average|mean|mittelwert|平均值")
is_unit_heading = _compile_matcher(
    "(eng|engineering)?units?(ofmeasure(ment)?)?|uom|eu|egu|einheit(en)?|unites?|unidad(es)?|"
    "unita|eenheid|едизм|单位|単位|단위"
)
_SITE = "plant|(power)?station|site|facility|fac|oris(pl)?|anlage|kraftwerk|电厂|企业|발전소"
_PLANT_UNIT = (
    "unit|boiler|blr|asset|block|turbine|generator|furnace|kiln|stack|equipment|kessel|"
    "chaudiere|caldera|机组|锅炉|排放?口|监控点|호기"
)
_IDENTIFIER = "name|id|no|nr|number|code|编?号|名称"
is_site = _compile_matcher(f"({_SITE})({_IDENTIFIER})?")
is_plant_unit = _compile_matcher(f"({_PLANT_UNIT})({_IDENTIFIER})?")
#: "Boiler ID" can only name a boiler, whereas "Boiler" may head a reading and "Stack NO" does.
is_identifier = _compile_matcher(
    f"(?!(stack|furnace|kiln)no)({_SITE}|{_PLANT_UNIT})({_IDENTIFIER})"
)
is_test = _compile_matcher(
    r"(test|run|case|trial|exp(eriment)?|condition|versuch|essai|prueba|工况|试验|시험)"
    r"(no|nr|number|id)?(\d+[a-z]?|[a-z]|[ivx]+|[一二三四五六七八九十]+)?|base(line)?"
)
is_limit = _compile_matcher(
    "(eu|eng|raw|alarm|range|scale)?(min|max|lo|hi|low|high|lower|upper){0,2}"
    "(limit|range|alarm|scale|value|eu|raw)?|typical|default|deadband|[上下]限|"
    "(design|guaranteed?|target|rated)(value)?|设计值?|保证值?"
)
is_description = _compile_matcher(
    "(tag|point)?(desc|descr|descriptions?|descriptor)|comment|beschreibung|bezeichnung|"
    "kommentar|descripcion|descrizione|libelle|omschrijving|описание|(测点)?描述|说明|설명"
)
is_summary = _compile_matcher(
    "(grand|sub)?totals?|sum|summe|gesamt|avg|average|mean|mittel(wert)?|median|min(imum)?|"
    "max(imum)?|std(dev)?|stdev|count|span|zero|numberofvalues|moyenne|somme|promedio|media|"
    "totale|итого|合计|总计|平均值?|最[大小]值?|样本数|.{0,3}排放总量|합계|평균|최[대소]"
)
_QUALITY = "quality|qualitat|qualite|calidad|validity|valid|confidence|conf|dataintegrity|质量|품질"
_STATUS = "status|state|flags?|flg|q|qc|sts|状态|标[记识志]|상태"
#: Emission monitors state whether each value was measured or substituted.
_METHOD = "measure(?:ment)?[ _]?(?:indicator|flag|flg|code)|modc"
is_quality = _compile_matcher(
    f"(opc|data|ip|iptrend|ipinput|value|tag|is)?({_QUALITY}|good)(code|detail|flag|status|码|戳)?"
)
is_status = _compile_matcher(
    f"(opc|data|value|tag|iptrendq?|q)?({_STATUS})(code)?|(is)?(questionable|bad|substituted)"
)
is_remark = _compile_matcher(
    "shift|crew|operator|mode|comments?|remarks?|notes?|case|schicht|班次|值别"
)
is_row_number = _compile_matcher(
    "no?|nr|num|number|index|id|row|record|line|sno|lfdnr|序号|번호|순번"
)
QUALITY_SUFFIX = re.compile(
    rf"(.+?)[\s_.:(\[-]*(?:(?:opc)?(?P<quality>{_QUALITY})|(?P<method>{_METHOD})|{_STATUS})"
    r"[ _]?(?:code|flag)?[)\]]?"
)
is_good = _compile_matcher(
    r"\d*good.*|0x0+|0x0*c0|ok|okay|valid|normal|measured|calculated|有效|"
    "gut|gultig|bon(ne)?|buen[oa]|buono|g|正常|好|良好|정상|양호"
)

#: Heading matchers for the time components that a logger may write in separate columns.
TIME_COMPONENTS = {
    "year": _compile_matcher("year|yyyy|yr|jahr|annee|ano|anno|年|년"),
    "month": _compile_matcher("month|monat|mois|mes|mese|月|월"),
    "day": _compile_matcher("day|dd|tag|jour|dia|giorno|日|일"),
    "day_of_year": _compile_matcher("doy|dayofyear|julianday|jday"),
    "hhmm": _compile_matcher("hhmm|hourminute|hrmin"),
    "hour": _compile_matcher(
        "(op)?hour(ending|beginning|ofday)?|hh|hr|stunde|heure|hora|ora|小?时|시"
    ),
    "minute": _compile_matcher("minute|min|minuto|分钟?|분"),
    "second": _compile_matcher("second|sec|ss|sekunde|秒|초"),
    "millisecond": _compile_matcher("millitm|msec|ms|milliseconds?"),
}

_FAULT = re.compile(
    r"^\W*$|^[#\[<>]|\b(bad|n/?a|nan|null|none|nil|inf|infinity|err|error|fail|failed|failure|fault|"
    r"time ?out|timed out|no (good )?(data|value|result|sample)|missing|invalid|"
    r"shut(down)?|scan off|"
    r"comm|calc|cal|calib\w*|maint\w*|configure|pt created|(over|under) ?(range|flow)|offline|"
    r"out of|not conn\w*|unknown|uncertain|questionable|suspect|doubtful|stale|substitut\w*|"
    r"fehler|ungultig|schlecht|storung|erreur)\b|^bad|^uncertain|故障|无效|坏|异常|불량|오류"
)


def is_fault(text: str) -> bool:
    """Return True if `text` is a status that replaces a missing reading, such as "Bad Input"."""
    return bool(_FAULT.search(fold_text(text[:80])))


_BOOLEAN_PAIRS = (
    "on/off true/false yes/no open/closed opened/close running/stopped run/stop started/stop "
    "active/inactive enabled/disabled auto/manual automatic/man inservice/outofservice ein/aus "
    "an/aus auf/zu wahr/falsch ja/nein marche/arret vrai/faux oui/non ouvert/ferme "
    "verdadero/falso abierto/cerrado vero/falso aan/uit вкл/выкл 运行/停止 开/关 投入/退出 "
    "是/否 운전/정지"
)
_BOOLEAN_VALUES = {
    fold_text(word): value
    for pair in _BOOLEAN_PAIRS.split()
    for word, value in zip(pair.split("/"), (1.0, 0.0), strict=True)
}


def parse_boolean(text: str) -> float | None:
    """Return 1.0 or 0.0 if `text` is a digital state such as ON or OFF, and otherwise `None`."""
    return _BOOLEAN_VALUES.get(fold_text(text[:20]).replace(" ", ""))
