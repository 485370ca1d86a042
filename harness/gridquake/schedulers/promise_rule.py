"""One promise in `scheduler.yaml`: a value, a live setting, or `none`, and where it comes from."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, NoReturn

from gridquake.history.promises import LIMITS, Promise
from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario.amounts import parse_amount
from gridquake.scenario.names import SettingName
from gridquake.scenario.yaml_file import Like, Model
from gridquake.schedulers.errors import Refusal


@dataclass(kw_only=True)
class PromiseRule(Model):
    # An amount, such as `5s`, or `none`.
    value: str | None = None
    # The live setting to read the amount from, if there is no `value`.
    setting: SettingName | None = None
    # The setting is multiplied by this number.
    times: Annotated[str, Like(r"[0-9]{1,6}(\.[0-9]+)?", "number")] = "1"
    plus: str | None = None
    # The whole amount, for a version of the scheduler that does not have the setting.
    otherwise: str | None = None
    # Where the scheduler promises it. Reports print this.
    basis: str

    def check(self, name: str) -> None:
        if (self.value is None) == (self.setting is None):
            self.fail("", "give either `value` or `setting`")
        if not float(self.times) or (self.times != "1" and not self.setting):
            self.fail("times", "give a number above 0, to multiply the `setting` by")
        if self.otherwise is not None and not self.setting:
            self.fail("otherwise", "this goes with a `setting`; add a `setting`, or take `otherwise` out")
        for key, text in (("value", self.value), ("otherwise", self.otherwise), ("plus", self.plus)):
            try:
                if text is not None and (key == "plus" or text != "none"):
                    amount = parse_amount(text, LIMITS[name].unit)
                    if key != "plus" and not amount and name.endswith("_time") and LIMITS[name].default:
                        raise ValueError("nothing takes no time; give a duration above 0, or `none`")
            except ValueError as error:
                self.fail(key, str(error))

    async def resolve(self, name: str, read_setting: Callable[[str], Awaitable[str]]) -> Promise:
        if self.value == "none":
            return Promise(None, self.basis)
        extra = parse_amount(self.plus, LIMITS[name].unit) if self.plus else 0
        if self.value is not None:
            return Promise(parse_amount(self.value, LIMITS[name].unit) + extra, self.basis)
        try:
            text = await read_setting(str(self.setting))
        except (OSError, Refusal) as error:
            self._give_up(f"could not be read: {error}")
        if not text:
            # A misspelt name also gives no text, and that mistake must not change the limit unnoticed.
            if self.otherwise is None:
                self._give_up("is not in this scheduler; check its spelling, or say what holds `otherwise`")
            fixed = None if self.otherwise == "none" else parse_amount(self.otherwise, LIMITS[name].unit)
            return Promise(fixed, f"this version has no {self.setting}: {self.basis}")
        try:
            value = parse_amount(text, "count")
        except ValueError:
            self._give_up(f"is {text!r}, which is no number")
        origin = f"{self.setting} is {value:g}" + f", times {self.times}" * (self.times != "1")
        origin += f", plus {self.plus}" if self.plus else ""
        return Promise(value * float(self.times) + extra, f"{origin}: {self.basis}")

    def _give_up(self, why: str) -> NoReturn:
        raise HarnessError(self.at("setting", f"the setting {self.setting} {why}")) from None
