"""The Dagster and MLflow UIs in headless Chromium. Screenshots go to build/screenshots."""

import re
import shutil
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from aml_pipeline.assets.instance import open_instance
from aml_pipeline_tests.servers import serving, wait_for

SCREENSHOTS = Path(__file__).parents[2] / "build" / "screenshots"
ENSEMBLE = dg.AssetKey("ensemble")
PATIENCE_MS = 120_000

pytestmark = pytest.mark.browser


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium, and put it on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        context = browser.new_context(viewport={"width": 1900, "height": 950})
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        # Neither UI may need anything from outside.
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), lambda route: route.abort())
        yield context.new_page()
        context.pages[-1].screenshot(path=SCREENSHOTS / "last.png")
        browser.close()


def test_from_the_asset_graph_to_a_materialisation_its_columns_and_its_mlflow_run(home_copy, page):
    with serving(home_copy) as (_, dagster, mlflow):
        page.goto(f"{dagster}/asset-groups")
        expect(page.get_by_role("button", name="Materialize all")).to_be_enabled()
        expect(page.get_by_text("reporting").last).to_be_visible()
        page.keyboard.press("Alt+e")  # expands the groups
        expect(page.get_by_text("party_flows").first).to_be_visible()
        page.screenshot(path=SCREENSHOTS / "asset-graph.png")

        page.goto(f"{dagster}/assets/party_flows")
        expect(page.get_by_text("row_key").first).to_be_visible()
        expect(page.get_by_text("Unique: the id").first).to_be_visible()
        page.screenshot(path=SCREENSHOTS / "columns.png")

        page.goto(f"{dagster}/assets/ensemble")
        page.get_by_role("button", name="Materialize…").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("textbox").first.fill("2025-04")
        page.keyboard.press("Tab")
        page.screenshot(path=SCREENSHOTS / "launch.png")
        with open_instance(home_copy) as instance:
            before = instance.get_latest_materialization_event(ENSEMBLE).run_id
            dialog.get_by_role("button", name="Launch").click()
            wait_for(lambda: instance.get_latest_materialization_event(ENSEMBLE).run_id != before)

        page.goto(f"{dagster}/assets/ensemble?view=partitions&partition=2025-04")
        link = page.locator(f'a[href^="{mlflow}"]').first
        expect(link).to_be_visible()
        page.screenshot(path=SCREENSHOTS / "model.png")
        with page.context.expect_page() as opened:
            link.click()
        expect(opened.value.get_by_text("validation_pr_auc").first).to_be_visible()
        expect(opened.value.get_by_role("link", name="this Dagster run")).to_be_visible()
        opened.value.screenshot(path=SCREENSHOTS / "mlflow.png")
