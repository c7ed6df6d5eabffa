// Where each CI service tells what it is building. Adding a service is one row.
import { githubEvent, teamCityProperty } from './ci-files';
import type { Variables } from '../system/variables';

/** A variable's name, text with `{NAME}` in it, a name with the pattern whose group is the value, or a reader. */
export type CiValue = string | readonly [string, RegExp] | ((variable: Variables) => string | undefined);

/** In each list, the first source that gives a value decides. */
export interface CiService {
  /** Its ids in `detectCi`. */
  providers: string[];
  /** Shows the service where `detectCi` knows no provider. */
  marker?: string;
  /** Its branch variables are known well enough to count even with no provider, as in a container that CI started. */
  countsUnmarked?: true;
  id?: CiValue[];
  url?: CiValue[];
  pullRequest?: CiValue[];
  tag?: CiValue[];
  /** The branch that is built: in a pull request, its source. */
  branch?: CiValue[];
  /** The same, except that in a pull request these name the target. */
  pushBranch?: CiValue[];
  /** What the service puts before a branch's name. */
  prefix?: RegExp;
  /** What it calls a pull request or a tag, in place of a branch. */
  noBranch?: RegExp;
  /** A branch's name may start with that of a remote. */
  namesRemote?: true;
  /** The folder and the commit that it checked out. */
  root?: CiValue[];
  commit?: CiValue[];
}

const TAG_REF = /^refs\/tags\/(.+)/;
const LAST_NUMBER = /(\d+)\/?$/;

export const CI_SERVICES: readonly CiService[] = [
  {
    providers: ['github', 'gitea_actions'],
    countsUnmarked: true,
    id: ['GITHUB_RUN_ID'],
    url: ['{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}'],
    pullRequest: [
      ['GITHUB_REF', /^refs\/pull\/(\d+)\//],
      (variable) =>
        variable('GITHUB_EVENT_NAME')?.startsWith('pull_request')
          ? githubEvent(variable).pullRequest
          : undefined,
    ],
    tag: [
      ['GITHUB_REF', TAG_REF],
      (variable) => (variable('GITHUB_REF_TYPE') === 'tag' ? variable('GITHUB_REF_NAME') : undefined),
    ],
    branch: ['GITHUB_HEAD_REF', 'GITHUB_REF', ['GITHUB_REF_NAME', /^(?!\d+\/merge$)(.+)/]],
    root: ['GITHUB_WORKSPACE'],
    commit: ['GITHUB_SHA'],
  },
  {
    providers: ['gitlab'],
    countsUnmarked: true,
    id: ['CI_PIPELINE_ID'],
    url: ['CI_PIPELINE_URL', '{CI_PROJECT_URL}/pipelines/{CI_PIPELINE_ID}'],
    pullRequest: ['CI_MERGE_REQUEST_IID', 'CI_MERGE_REQUEST_ID'],
    tag: ['CI_COMMIT_TAG'],
    // GitLab never sets the second. It keeps Woodpecker right where its variables come without its marker.
    branch: [
      'CI_MERGE_REQUEST_SOURCE_BRANCH_NAME',
      'CI_COMMIT_SOURCE_BRANCH',
      'CI_COMMIT_BRANCH',
      'CI_COMMIT_REF_NAME',
    ],
    root: ['CI_PROJECT_DIR'],
    commit: ['CI_COMMIT_SHA'],
  },
  {
    providers: ['buildkite'],
    countsUnmarked: true,
    id: ['BUILDKITE_BUILD_NUMBER'],
    url: ['BUILDKITE_BUILD_URL'],
    pullRequest: ['BUILDKITE_PULL_REQUEST'],
    tag: ['BUILDKITE_TAG'],
    branch: ['BUILDKITE_BRANCH'],
    prefix: /^[^:]*:/,
    root: ['BUILDKITE_BUILD_CHECKOUT_PATH'],
    commit: ['BUILDKITE_COMMIT'],
  },
  {
    providers: ['circleci'],
    countsUnmarked: true,
    id: ['CIRCLE_BUILD_NUM'],
    url: ['CIRCLE_BUILD_URL'],
    pullRequest: ['CIRCLE_PR_NUMBER', ['CIRCLE_PULL_REQUEST', LAST_NUMBER], ['CI_PULL_REQUEST', LAST_NUMBER]],
    tag: ['CIRCLE_TAG'],
    branch: ['CIRCLE_BRANCH'],
    noBranch: /^pull\/\d+(\/(head|merge))?$/,
  },
  {
    providers: ['azure_pipelines'],
    marker: 'BUILD_BUILDURI',
    countsUnmarked: true,
    id: ['BUILD_BUILDNUMBER'],
    url: ['{SYSTEM_COLLECTIONURI}{SYSTEM_TEAMPROJECTID}/_build/results?buildId={BUILD_BUILDID}'],
    pullRequest: ['SYSTEM_PULLREQUEST_PULLREQUESTNUMBER', 'SYSTEM_PULLREQUEST_PULLREQUESTID'],
    tag: [['BUILD_SOURCEBRANCH', TAG_REF]],
    branch: ['SYSTEM_PULLREQUEST_SOURCEBRANCH', 'BUILD_SOURCEBRANCH'],
    root: ['BUILD_REPOSITORY_LOCALPATH'],
    commit: ['BUILD_SOURCEVERSION'],
  },
  {
    providers: ['bitbucket'],
    marker: 'BITBUCKET_BUILD_NUMBER',
    countsUnmarked: true,
    id: ['BITBUCKET_BUILD_NUMBER'],
    url: [
      'https://bitbucket.org/{BITBUCKET_REPO_FULL_NAME}/addon/pipelines/home#!/results/{BITBUCKET_BUILD_NUMBER}',
    ],
    pullRequest: ['BITBUCKET_PR_ID'],
    tag: ['BITBUCKET_TAG'],
    branch: ['BITBUCKET_BRANCH'],
    root: ['BITBUCKET_CLONE_DIR'],
    commit: ['BITBUCKET_COMMIT'],
  },
  {
    providers: ['jenkins', 'hudson'],
    marker: 'JENKINS_URL',
    countsUnmarked: true,
    id: ['BUILD_NUMBER'],
    url: ['BUILD_URL'],
    pullRequest: ['ghprbPullId', 'gitlabMergeRequestIid', 'gitlabMergeRequestId', 'CHANGE_ID'],
    tag: ['TAG_NAME'],
    branch: ['CHANGE_BRANCH', 'ghprbSourceBranch', 'gitlabSourceBranch'],
    pushBranch: [
      'GIT_LOCAL_BRANCH',
      'GIT_BRANCH',
      'gitlabBranch',
      (variable) => variable('JENKINS_URL') && variable('BRANCH_NAME'),
    ],
    namesRemote: true,
    noBranch: /^tags\/|^pr\/\d+\/(head|merge)$/,
    root: ['WORKSPACE'],
    commit: ['GIT_COMMIT'],
  },
  {
    providers: ['appveyor'],
    id: ['APPVEYOR_BUILD_NUMBER'],
    url: [
      'https://ci.appveyor.com/project/{APPVEYOR_ACCOUNT_NAME}/{APPVEYOR_PROJECT_SLUG}/build/{APPVEYOR_BUILD_VERSION}',
      'https://ci.appveyor.com/project/{APPVEYOR_PROJECT_SLUG}/build/{APPVEYOR_BUILD_VERSION}',
    ],
    pullRequest: ['APPVEYOR_PULL_REQUEST_NUMBER'],
    tag: ['APPVEYOR_REPO_TAG_NAME'],
    branch: ['APPVEYOR_PULL_REQUEST_HEAD_REPO_BRANCH'],
    pushBranch: ['APPVEYOR_REPO_BRANCH'],
    root: ['APPVEYOR_BUILD_FOLDER'],
    commit: ['APPVEYOR_REPO_COMMIT'],
  },
  {
    providers: ['bamboo'],
    marker: 'bamboo_agentId',
    id: ['bamboo_buildNumber'],
    url: ['bamboo_buildResultsUrl'],
    branch: ['bamboo_planRepository_1_branchName'],
    root: ['bamboo_build_working_directory'],
    commit: ['bamboo_planRepository_1_revision'],
  },
  {
    providers: ['bitrise'],
    id: ['BITRISE_BUILD_NUMBER'],
    url: ['BITRISE_BUILD_URL'],
    pullRequest: ['BITRISE_PULL_REQUEST'],
    tag: ['BITRISE_GIT_TAG'],
    branch: ['BITRISE_GIT_BRANCH'],
  },
  {
    providers: ['buddy'],
    id: ['BUDDY_EXECUTION_ID'],
    url: ['BUDDY_EXECUTION_URL'],
    pullRequest: [['BUDDY_EXECUTION_PULL_REQUEST_ID', LAST_NUMBER]],
    tag: ['BUDDY_EXECUTION_TAG'],
    branch: ['BUDDY_EXECUTION_PULL_REQUEST_HEAD_BRANCH'],
    pushBranch: ['BUDDY_EXECUTION_BRANCH'],
  },
  {
    providers: ['cirrus'],
    id: ['CIRRUS_BUILD_ID'],
    url: ['https://cirrus-ci.com/build/{CIRRUS_BUILD_ID}'],
    pullRequest: ['CIRRUS_PR'],
    tag: ['CIRRUS_TAG'],
    branch: ['CIRRUS_BRANCH'],
    noBranch: /^pull\/\d+$/,
    root: ['CIRRUS_WORKING_DIR'],
    commit: ['CIRRUS_CHANGE_IN_REPO'],
  },
  { providers: ['cloudflare_pages'], branch: ['CF_PAGES_BRANCH'] },
  {
    providers: ['codebuild'],
    marker: 'CODEBUILD_BUILD_ID',
    id: ['CODEBUILD_BUILD_ID'],
    url: [
      'https://console.aws.amazon.com/codebuild/home?region={AWS_REGION}#/builds/{CODEBUILD_BUILD_ID}/view/new',
    ],
    pullRequest: [['CODEBUILD_WEBHOOK_TRIGGER', /^pr\/(\d+)$/]],
    tag: [['CODEBUILD_WEBHOOK_HEAD_REF', TAG_REF]],
    branch: ['CODEBUILD_WEBHOOK_HEAD_REF'],
    root: ['CODEBUILD_SRC_DIR'],
    commit: ['CODEBUILD_RESOLVED_SOURCE_VERSION'],
  },
  {
    providers: ['codefresh'],
    id: ['CF_BUILD_ID'],
    url: ['CF_BUILD_URL'],
    pullRequest: ['CF_PULL_REQUEST_NUMBER'],
    branch: ['CF_BRANCH'],
  },
  { providers: ['codeship'], id: ['CI_BUILD_NUMBER'], url: ['CI_BUILD_URL'], branch: ['CI_BRANCH'] },
  {
    providers: ['drone'],
    id: ['DRONE_BUILD_NUMBER'],
    url: ['DRONE_BUILD_LINK'],
    pullRequest: ['DRONE_PULL_REQUEST'],
    tag: ['DRONE_TAG'],
    branch: ['DRONE_SOURCE_BRANCH'],
    pushBranch: ['DRONE_BRANCH'],
    root: ['DRONE_WORKSPACE'],
    commit: ['DRONE_COMMIT_SHA'],
  },
  {
    providers: [],
    marker: 'JB_SPACE_EXECUTION_NUMBER',
    id: ['JB_SPACE_EXECUTION_NUMBER'],
    tag: [['JB_SPACE_GIT_BRANCH', TAG_REF]],
    branch: ['JB_SPACE_GIT_BRANCH'],
  },
  {
    providers: ['netlify'],
    id: ['DEPLOY_ID'],
    url: ['https://app.netlify.com/sites/{SITE_NAME}/deploys/{DEPLOY_ID}'],
    pullRequest: ['REVIEW_ID'],
    branch: ['HEAD'],
  },
  {
    providers: [],
    marker: 'DISTELLI_APPNAME',
    id: ['DISTELLI_BUILDNUM'],
    url: ['DISTELLI_RELEASE'],
    branch: ['DISTELLI_RELBRANCH'],
  },
  {
    providers: ['sail'],
    pullRequest: ['SAIL_PULL_REQUEST_NUMBER'],
    pushBranch: ['SAIL_COMMIT_BRANCH'],
    root: ['SAIL_CLONE_DIR'],
    commit: ['SAIL_COMMIT_SHA'],
  },
  {
    providers: ['screwdriver'],
    id: ['SD_BUILD_ID'],
    url: ['SD_UI_BUILD_URL'],
    pullRequest: ['SD_PULL_REQUEST'],
    branch: ['PR_BRANCH_NAME'],
    pushBranch: ['GIT_BRANCH'],
    namesRemote: true,
  },
  {
    providers: [],
    marker: 'SCRUTINIZER',
    id: ['SCRUTINIZER_INSPECTION_UUID'],
    pullRequest: ['SCRUTINIZER_PR_NUMBER'],
    branch: ['SCRUTINIZER_PR_SOURCE_BRANCH'],
    pushBranch: ['SCRUTINIZER_BRANCH'],
  },
  {
    providers: ['semaphore'],
    id: ['SEMAPHORE_JOB_ID', 'SEMAPHORE_BUILD_NUMBER'],
    pullRequest: ['SEMAPHORE_GIT_PR_NUMBER', 'PULL_REQUEST_NUMBER'],
    tag: ['SEMAPHORE_GIT_TAG_NAME'],
    branch: ['SEMAPHORE_GIT_PR_BRANCH', 'BRANCH_NAME'],
    pushBranch: ['SEMAPHORE_GIT_BRANCH'],
  },
  {
    providers: [],
    marker: 'SHIPPABLE',
    id: ['BUILD_NUMBER'],
    url: ['BUILD_URL'],
    pullRequest: ['PULL_REQUEST'],
    tag: ['GIT_TAG_NAME'],
    branch: ['HEAD_BRANCH'],
    pushBranch: ['BRANCH'],
    root: ['SHIPPABLE_BUILD_DIR'],
    commit: ['COMMIT'],
  },
  {
    providers: ['teamcity'],
    id: ['BUILD_NUMBER'],
    branch: [(variable) => teamCityProperty(variable, 'teamcity.build.branch')],
    noBranch: /^<default>$|^pull\/\d+/,
  },
  {
    providers: ['travis'],
    id: ['TRAVIS_BUILD_NUMBER'],
    url: ['TRAVIS_BUILD_WEB_URL'],
    pullRequest: ['TRAVIS_PULL_REQUEST'],
    tag: ['TRAVIS_TAG'],
    branch: ['TRAVIS_PULL_REQUEST_BRANCH'],
    pushBranch: ['TRAVIS_BRANCH'],
    root: ['TRAVIS_BUILD_DIR'],
    commit: ['TRAVIS_COMMIT'],
  },
  {
    providers: ['vela'],
    id: ['VELA_BUILD_NUMBER'],
    url: ['VELA_BUILD_LINK'],
    pullRequest: ['VELA_BUILD_PULL_REQUEST'],
    tag: ['VELA_BUILD_TAG'],
    branch: ['VELA_PULL_REQUEST_SOURCE'],
    pushBranch: ['VELA_BUILD_BRANCH'],
    root: ['VELA_BUILD_WORKSPACE'],
    commit: ['VELA_BUILD_COMMIT'],
  },
  {
    providers: ['vercel'],
    marker: 'NOW_GITHUB_DEPLOYMENT',
    pullRequest: ['VERCEL_GIT_PULL_REQUEST_ID'],
    branch: ['VERCEL_GIT_COMMIT_REF', 'NOW_GITHUB_COMMIT_REF'],
  },
  {
    providers: [],
    marker: 'WERCKER_MAIN_PIPELINE_STARTED',
    id: ['WERCKER_MAIN_PIPELINE_STARTED'],
    url: ['WERCKER_RUN_URL'],
    branch: ['WERCKER_GIT_BRANCH'],
  },
  {
    providers: ['woodpecker'],
    id: ['CI_PIPELINE_NUMBER'],
    url: ['CI_PIPELINE_URL'],
    pullRequest: ['CI_COMMIT_PULL_REQUEST'],
    tag: ['CI_COMMIT_TAG'],
    branch: ['CI_COMMIT_SOURCE_BRANCH'],
    pushBranch: ['CI_COMMIT_BRANCH'],
    root: ['CI_WORKSPACE'],
    commit: ['CI_COMMIT_SHA'],
  },
];
