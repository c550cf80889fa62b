"""The agent as the runners of OSWorld and WindowsAgentArena call it."""

from omnitool.osworld.agent import OSWorldAgent, WindowsAgentArenaAgent

__all__ = ["OSWorldAgent", "WindowsAgentArenaAgent"]
