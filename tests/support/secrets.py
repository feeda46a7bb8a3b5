"""Everyday forms in which a secret is written. `@` stands for the secret, and `§` for an at sign."""

NAMES = [
    *("DB_PASS", "MYSQL_PWD", "SECRET_KEY_BASE", "ENCRYPTION_KEY", "GPG_PASSPHRASE", "API_TOKEN_PROD", "Authorization"),
    *("PGPASSWORD", "WIDGET_PASS", "AWS_SECRET_ACCESS_KEY", "signingKey", "license-key", "bindPW", "dbpass"),
    *("spring.datasource.password", "passwordHash", "PASSWORD_2", "client_secret_value", "masterKey", "JWT_KEY"),
    *("STRIPE_KEY", "REDIS_AUTH", "ERLANG_COOKIE", "SALT", "PASSWORD_USER", "TOKEN_FOR_IMAGE", "SECRET_ID"),
]
# Each of these is one line of text, and gives its secret away wherever it stands.
LINES = [
    *(f"{name}=@" for name in NAMES),
    "https://hooks.slack.com/services/T000/B000/@",
    "https://discord.com/api/webhooks/1234/@",
    "https://ci.example.test/hooks/0000000000@",
    "https://000@§git.example.test/a.git",
    "https://blob.example.test/c?sv=2022&sig=000000@",
    "postgres://user:@§host/db",
    "app:@§tcp(db:3306)/shop",
    "jdbc:oracle:thin:scott/@§db:1521",
    "Server=db;Uid=sa;Pwd=@;Encrypt=true",
    "AccountName=a;AccountKey=@;EndpointSuffix=b",
    "host=db password=@ sslmode=require",
    "https://api.example.test/v1?access_token=@",
    *(f"{prefix}000000@" for prefix in ("ghp_", "glpat-", "xoxb-", "sk_live_", "AIza", "hvs.", "AGE-SECRET-KEY-1")),
    "password @",
    "requirepass @",
    "machine example.test login me password @",
    "CREATE USER a WITH PASSWORD '@';",
    "CREATE USER a IDENTIFIED BY '@';",
    "ENV DB_PASSWORD @",
    'proxy_set_header Authorization "Bearer @";',
    "curl -u me:@ https://example.test",
    "curl -H 'Authorization: Basic @'",
    "mysql -u root -p@ shop",
    "docker login -u me -p @",
    "login --password @ --verbose",
    "java -Ddb.password=@ -jar a.jar",
    "<password>@</password>",
    '<add key="ApiKey" value="@" />',
    "$config['db_password'] = '@';",
    "api key: @",
    "define('DB_PASSWORD', '@');",
    "echo @ | docker login --password-stdin",
    "htpasswd -b users admin @",
    "db.example.test:5432:shop:app:@",
    "*:*:*:app:@",
    'echo "10.0.0.1:6432:*:app:@" > file',
    '[{rabbit, [{default_user, <<"app">>}, {default_pass, <<"@">>}]}].',
    '{password,"@"}.',
    '{<<"api_key">>, <<"@">>}.',
    "CHAT_WEBHOOK_URL=https://chat.example.test/in/@",
]


def filled(form, secret):
    return form.replace("@", secret).replace("§", "@")
