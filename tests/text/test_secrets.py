import pytest

from ctxlab.text.secrets import mask
from tests.support.planted import gets_through, plant, shapes


@pytest.mark.parametrize("shape", shapes())
def test_a_planted_secret_is_masked(shape):
    for seed in range(5):
        text, secret = plant(shape, seed)
        masked = mask(text)
        assert not gets_through(secret, masked, text), masked
        assert mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('DB_PASS="a b c" make', 'DB_PASS="[masked]" make'),
        ("Uid=bob;Pwd=a;b1c;Encrypt=true", "Uid=bob;Pwd=[masked];Encrypt=true"),
        ("My password is hunter22. Never log it.", "My password is [masked]. Never log it."),
        (f"TOKEN={'0f' * 900} make", "TOKEN=[masked] make"),
        ("DB_PASS=darkwing", "DB_PASS=[masked]"),
        ("İİİ password=abcd", "İİİ password=[masked]"),
        ("-----BEGIN " + "PRIVATE KEY-----\nMIIE\nabcd\nNever log it.", "[masked]\nNever log it."),
    ],
    ids=range(7),
)
def test_all_of_a_secret_is_masked_and_nothing_around_it(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens = 20000, token_count=123456",
        "token = lexer.next(1)",
        "def login(user: str, password: str) -> Token:",
        "connect(password=password, token=self.token, api_key=get_key())",
        "The password is hashed with bcrypt, and the token is expired.",
        "Never log a password or an API key.",
        'DB_PASSWORD="$DB_PASSWORD" TOKEN=${{ secrets.TOKEN }} API_KEY=<your key>',
        "PASSWORD_FILE=/run/secrets/db PWD=/home/sam",
        "usage: deploy [--token TOKEN]; pass the --password flag",
        'fields = ["password", "email"]',
        "--- PASS: TestParse2Rows (0.00s)",
        "mkdir -p build && docker run -p 8080:80 shop && mysql -u root -p shop",
        "The token bug came in commit 9a4894a7c05fc75fc99ce2f24afd4e47b5e924cd",
        "session 3f2b8c1e-9d4a-4e6b-8a7c-5d1e2f3a4b5c",
        "TestGetGitDirInPath_NotARepo in /Users/sam/Code/Project2/cmd/server/api/handlers",
        "http://localhost:8080/a and git@github.com:sam/shop.git",
        "A key file begins with -----BEGIN " + "PRIVATE KEY----- and must stay out of git.",
    ],
)
def test_harmless_text_stays(text):
    assert mask(text) == text
