"""The leaderboard as tables, figures and a page."""
