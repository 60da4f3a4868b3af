from approvals.models.actions import Action, Channel, Comment, Decision, GatePass, Status, Verdict
from approvals.models.agents import Agent, AgentGroupGrant, AgentUserGrant, Stage
from approvals.models.execution import Attempt, Hold, Outcome
from approvals.models.policy import Effect, Limit, Reservation, Rule, RuleVersion, Stop, StopScope

__all__ = [
    "Action",
    "Agent",
    "AgentGroupGrant",
    "AgentUserGrant",
    "Attempt",
    "Channel",
    "Comment",
    "Decision",
    "Effect",
    "GatePass",
    "Hold",
    "Limit",
    "Outcome",
    "Reservation",
    "Rule",
    "RuleVersion",
    "Stage",
    "Status",
    "Stop",
    "StopScope",
    "Verdict",
]
