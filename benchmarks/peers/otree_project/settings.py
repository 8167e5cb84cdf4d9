SESSION_CONFIGS = [{"name": "judge", "app_sequence": ["judge"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1.0, "participation_fee": 0.0}
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "GBP"
ADMIN_USERNAME = "admin"
SECRET_KEY = "only for a throwaway server on loopback"
